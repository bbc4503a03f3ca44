package flower

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/boldbox/boldbox/internal/npy"
	"github.com/boldbox/boldbox/internal/protobuf"
)

func messageOf(records ...*object) *object {
	return newObject("Message", nil, newObject("RecordDict", []byte("{}"), records...))
}

func read(message *object) (*Request, error) {
	r := reader{fetch: func(id string) ([]byte, error) {
		for _, o := range message.all() {
			if o.id == id {
				return o.content, nil
			}
		}
		return nil, errors.New("it is missing")
	}}
	return r.request(message.id)
}

func arrayOf(order string, chunk []byte) *object {
	array := newObject("Array", fmt.Appendf(nil, `{"arraychunk_ids": [%s]}`, order), newObject("ArrayChunk", chunk))
	return newObject("ArrayRecord", fmt.Appendf(nil, `{"w": %q}`, array.id), array)
}

func config() (record protobuf.Message) {
	for key, value := range map[string]protobuf.Message{
		"mu": protobuf.Message{}.Double(doubleValue, 0.5), "signed": protobuf.Message{}.Uint(signedValue, protowire.EncodeZigZag(-2)),
		"round": protobuf.Message{}.Uint(unsignedValue, 3), "task": protobuf.Message{}.Text(bytesValue, "data"),
	} {
		record = record.Bytes(1, protobuf.Message{}.Text(1, key).Bytes(2, value))
	}
	return record
}

func TestAMessageWithRepeatedChunksIsRead(t *testing.T) {
	weights := make([]float32, 3*chunkBytes/4+5) // the middle two chunks are the same
	weights[0], weights[len(weights)-1] = 1, math.Pi
	got, err := read(messageOf(arrayRecord("w", weights), newObject("ConfigRecord", config())))
	if err != nil {
		t.Fatal(err)
	}
	if n := got.Numbers; !slices.Equal(got.Weights, weights) || n["mu"] != 0.5 || n["signed"] != -2 || n["round"] != 3 || string(got.Bytes["task"]) != "data" {
		t.Errorf("got %d weights, %v and %q", len(got.Weights), n, got.Bytes)
	}
}

func TestBadMessagesAreRefused(t *testing.T) {
	vector := npy.Encode([]float32{1, 2}, "")
	altered := arrayOf("0", vector)
	chunk := altered.children[0].children[0].content
	chunk[len(chunk)-1]++
	for _, c := range []struct {
		cause   string
		records []*object
	}{
		{"malformed", []*object{altered}},
		{"malformed", []*object{arrayOf("1", vector)}},
		{"malformed", []*object{arrayOf("-1", vector)}},
		{"malformed", []*object{newObject("Message", nil)}},
		{"malformed", []*object{newObject("ConfigRecord", []byte{0x0a, 0x7f})}},
		{"wrong shape", []*object{arrayOf("0", []byte(strings.Replace(string(vector), "(2,), ", "(1, 2)", 1)))}},
		{"wrong shape", []*object{arrayOf("0", vector), arrayRecord("other", []float32{3})}},
		{"not as many", []*object{arrayOf("0", vector[:len(vector)-1])}},
		{"limit of 256 objects", []*object{arrayOf(strings.Repeat("0,", maxObjects)+"0", vector)}},
		{"limit of 96 MiB", []*object{arrayOf(strings.Repeat("0,", 20)+"0", make([]byte, chunkBytes))}},
	} {
		if _, err := read(messageOf(c.records...)); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("want %q, got %v", c.cause, err)
		}
	}
}

// FuzzObjects puts each input at its place in a sound message, since a hash would otherwise stop it.
func FuzzObjects(f *testing.F) {
	f.Add([]byte("MetricRecord  0\x00"), []byte(config()), "0", npy.Encode([]float32{1, 2}, ""))
	f.Add([]byte("ArrayRecord  9\x00{\"a\": \"\"}"), []byte{}, "0, 0", []byte(npy.Magic))
	f.Fuzz(func(t *testing.T, raw, config []byte, order string, chunk []byte) {
		for _, record := range []*object{{id: objectID(raw), content: raw}, newObject("ConfigRecord", config), arrayOf(order, chunk)} {
			if request, err := read(messageOf(record)); err == nil && 4*len(request.Weights) > maxObjects*len(chunk) {
				t.Errorf("%d weights came from %d bytes", len(request.Weights), len(chunk))
			}
		}
	})
}
