package flower

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/boldbox/boldbox/internal/protobuf"
)

// An object is one piece of a message. Its id is the hash of its content, which names its children.
type object struct {
	id       string
	content  []byte
	children []*object
}

func objectID(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func newObject(kind string, body []byte, children ...*object) *object {
	var ids []string
	for _, child := range children {
		ids = append(ids, child.id)
	}
	content := append(fmt.Appendf(nil, "%s %s %d\x00", kind, strings.Join(ids, ","), len(body)), body...)
	return &object{objectID(content), content, children}
}

func (o *object) tree() protobuf.Message {
	tree := protobuf.Message{}.Text(1, o.id)
	for _, child := range o.children {
		tree = tree.Bytes(2, child.tree())
	}
	return tree
}

// all lists an object and its descendants.
func (o *object) all() []*object {
	all := []*object{o}
	for _, child := range o.children {
		all = append(all, child.all()...)
	}
	return all
}

// Limits on a message. The largest network, on 400 regions, takes 41 MB.
const (
	maxMessageBytes = 96 << 20
	maxObjects      = 256
	maxObjectBytes  = 16 << 20
)

var errObject = errors.New("an object of the message is malformed")

// A reader fetches the objects of one message, within the limits.
type reader struct {
	fetch          func(id string) ([]byte, error)
	objects, bytes int
}

// open returns an object, which must be of one of those kinds.
func (r *reader) open(id string, kinds ...string) (kind string, children []string, body []byte, err error) {
	if r.objects++; r.objects > maxObjects {
		return "", nil, nil, fmt.Errorf("the message is over the limit of %d objects", maxObjects)
	}
	content, err := r.fetch(id)
	if err != nil {
		return "", nil, nil, err
	}
	if r.bytes += len(content); r.bytes > maxMessageBytes {
		return "", nil, nil, fmt.Errorf("the message is over the limit of %d MiB", maxMessageBytes>>20)
	}
	head, body, found := bytes.Cut(content, []byte{0})
	words := strings.SplitN(string(head), " ", 3)
	if !found || len(words) != 3 || !slices.Contains(kinds, words[0]) || words[2] != strconv.Itoa(len(body)) || objectID(content) != id {
		return "", nil, nil, errObject
	}
	if words[1] != "" {
		children = strings.SplitN(words[1], ",", maxObjects+1)
	}
	return words[0], children, body, nil
}
