package flower

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/boldbox/boldbox/internal/npy"
	"github.com/boldbox/boldbox/internal/protobuf"
)

// A Request is what a strategy asks of a node.
type Request struct {
	// Type is "train", "evaluate" or "query", perhaps with a full stop and more.
	Type string
	// Run is the id of the run that asks.
	Run uint64
	// Weights is the message's one array.
	Weights []float32
	// Numbers and Bytes are the entries of its config that have those types.
	Numbers map[string]float64
	Bytes   map[string][]byte

	arrayName string
}

// A Reply has no Weights unless it answers a request to train.
type Reply struct {
	Weights []float32
	Counts  map[string]int
	Lists   map[string][]float64
	// Opaque, if set, is the whole reply. It travels as [Request.Opaque] does.
	Opaque []byte
}

// Opaque returns the bytes that the config holds in numbered parts, or nil.
// Each part is a record of its own, since an object's size is limited.
func (request *Request) Opaque() (data []byte) {
	for i := 0; request.Bytes[partName(i)] != nil; i++ {
		data = append(data, request.Bytes[partName(i)]...)
	}
	return data
}

func partName(i int) string { return fmt.Sprint("boldbox-part-", i) }

func opaqueContent(data []byte) *object {
	var records []*object
	var entries []string
	for part := range slices.Chunk(data, chunkBytes) {
		name := partName(len(records))
		item := protobuf.Message{}.Text(1, name).Bytes(2, protobuf.Message{}.Bytes(bytesValue, part))
		record := newObject("ConfigRecord", protobuf.Message{}.Bytes(1, item))
		records, entries = append(records, record), append(entries, fmt.Sprintf("%q: %q", name, record.id))
	}
	return newObject("RecordDict", []byte("{"+strings.Join(entries, ", ")+"}"), records...)
}

// The fields of a record's value.
const (
	doubleValue     = 1
	signedValue     = 2
	unsignedValue   = 3
	bytesValue      = 6
	doubleListValue = 21
)

// request reads the message with that id.
func (r *reader) request(id string) (*Request, error) {
	_, content, _, err := r.open(id, "Message")
	if err != nil || len(content) != 1 {
		return nil, cmp.Or(err, errObject)
	}
	_, records, _, err := r.open(content[0], "RecordDict")
	if err != nil {
		return nil, err
	}
	request := &Request{Numbers: map[string]float64{}, Bytes: map[string][]byte{}}
	for _, id := range records {
		kind, _, body, err := r.open(id, "ArrayRecord", "ConfigRecord", "MetricRecord")
		switch kind {
		case "ArrayRecord":
			err = r.arrays(request, body)
		case "ConfigRecord":
			err = request.configure(body)
		}
		if err != nil {
			return nil, err
		}
	}
	return request, nil
}

func (r *reader) arrays(request *Request, record []byte) error {
	var ids map[string]string
	if json.Unmarshal(record, &ids) != nil {
		return errObject
	}
	if len(ids) != 1 || request.Weights != nil {
		return errors.New("the weights have the wrong shape: they must be one array")
	}
	request.arrayName = slices.Collect(maps.Keys(ids))[0]
	_, chunks, body, err := r.open(ids[request.arrayName], "Array")
	var array struct {
		Chunks []uint `json:"arraychunk_ids"`
	}
	if err != nil || json.Unmarshal(body, &array) != nil {
		return cmp.Or(err, errObject)
	}
	var file []byte
	for _, i := range array.Chunks {
		if i >= uint(len(chunks)) {
			return errObject
		}
		_, _, chunk, err := r.open(chunks[i], "ArrayChunk")
		if err != nil {
			return err
		}
		file = append(file, chunk...)
	}
	request.Weights, err = npy.Decode(file)
	return err
}

func (request *Request) configure(body []byte) error {
	record, err := protobuf.Parse(body)
	for _, data := range record.Strings[1] {
		item, itemErr := protobuf.Parse(data)
		value, valueErr := protobuf.Parse(item.Bytes(2))
		if err := cmp.Or(itemErr, valueErr); err != nil {
			return err
		}
		key := string(item.Bytes(1))
		if _, ok := value.Numbers[doubleValue]; ok {
			request.Numbers[key] = value.Double(doubleValue)
		} else if n, ok := value.Numbers[signedValue]; ok {
			request.Numbers[key] = float64(protowire.DecodeZigZag(n))
		} else if n, ok := value.Numbers[unsignedValue]; ok {
			request.Numbers[key] = float64(n)
		} else if data := value.Bytes(bytesValue); data != nil {
			request.Bytes[key] = data
		}
	}
	return err
}

// content returns the reply's RecordDict.
func (reply *Reply) content(arrayName string) *object {
	if reply.Opaque != nil {
		return opaqueContent(reply.Opaque)
	}
	var record protobuf.Message
	for _, key := range slices.Sorted(maps.Keys(reply.Counts)) {
		value := protobuf.Message{}.Uint(signedValue, protowire.EncodeZigZag(int64(reply.Counts[key])))
		record = record.Bytes(1, protobuf.Message{}.Text(1, key).Bytes(2, value))
	}
	for _, key := range slices.Sorted(maps.Keys(reply.Lists)) {
		var list protobuf.Message
		for _, value := range reply.Lists[key] {
			list = list.Double(1, value)
		}
		record = record.Bytes(1, protobuf.Message{}.Text(1, key).Bytes(2, protobuf.Message{}.Bytes(doubleListValue, list)))
	}
	metrics := newObject("MetricRecord", record)
	if reply.Weights == nil {
		return newObject("RecordDict", fmt.Appendf(nil, `{"metrics": %q}`, metrics.id), metrics)
	}
	arrays := arrayRecord(arrayName, reply.Weights)
	return newObject("RecordDict", fmt.Appendf(nil, `{"arrays": %q, "metrics": %q}`, arrays.id, metrics.id), arrays, metrics)
}

const chunkBytes = 5 << 20

func arrayRecord(name string, values []float32) *object {
	var chunks []*object
	var order []string
	for data := range slices.Chunk(npy.Encode(values, ""), chunkBytes) {
		chunk := newObject("ArrayChunk", data)
		i := slices.IndexFunc(chunks, func(o *object) bool { return o.id == chunk.id })
		if i < 0 {
			i, chunks = len(chunks), append(chunks, chunk)
		}
		order = append(order, strconv.Itoa(i))
	}
	const layout = `{"dtype": "float32", "shape": [%d], "stype": "numpy.ndarray", "arraychunk_ids": [%s]}`
	array := newObject("Array", fmt.Appendf(nil, layout, len(values), strings.Join(order, ", ")), chunks...)
	body, _ := json.Marshal(map[string]string{name: array.id}) // strings always encode
	return newObject("ArrayRecord", body, array)
}

// The fields of a message's metadata.
const (
	runField = iota + 1
	idField
	sourceField
	destinationField
	replyToField
	groupField
	lifetimeField
	typeField
	createdField
	sourceTaskField
	destinationTaskField
)

// replyTo returns a reply's object, and the envelope that announces it. It
// holds the content or, if that is nil, the refusal.
func replyTo(asked protobuf.Fields, content *object, refusal error) (message *object, envelope protobuf.Message) {
	// It takes the request's own time and lifetime, so it needs no clock and expires no later.
	metadata := protobuf.Message{}.Uint(runField, asked.Numbers[runField]).
		Uint(sourceField, asked.Numbers[destinationField]).Uint(destinationField, asked.Numbers[sourceField]).
		Bytes(replyToField, asked.Bytes(idField)).Bytes(groupField, asked.Bytes(groupField)).
		Double(lifetimeField, asked.Double(lifetimeField)).Bytes(typeField, asked.Bytes(typeField)).
		Double(createdField, asked.Double(createdField))
	if task, ok := asked.Numbers[destinationTaskField]; ok {
		metadata = metadata.Uint(sourceTaskField, task)
	}
	if task, ok := asked.Numbers[sourceTaskField]; ok {
		metadata = metadata.Uint(destinationTaskField, task)
	}
	if content != nil {
		message = newObject("Message", protobuf.Message{}.Bytes(1, metadata), content)
		return message, protobuf.Message{}.Bytes(1, metadata.Text(idField, message.id)).Bytes(2, nil)
	}
	const clientAppRaised = 2
	failure := protobuf.Message{}.Uint(1, protowire.EncodeZigZag(clientAppRaised)).Text(2, strings.ToValidUTF8(refusal.Error(), "?"))
	message = newObject("Message", protobuf.Message{}.Bytes(1, metadata).Bytes(3, failure))
	return message, protobuf.Message{}.Bytes(1, metadata.Text(idField, message.id)).Bytes(3, failure)
}
