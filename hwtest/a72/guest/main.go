// Command guest scores one file twice, for a72 to trace:
//
//	guest HOME PACK FILE
//
// The first time makes the buffers. It calls mark before and after the second.
package main

import (
	"context"
	"io"
	"log"
	"os"
	"slices"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
	"github.com/boldbox/boldbox/modelpack/keys"
)

//go:noinline
func mark() {}

func main() {
	log.SetFlags(0)
	ring, err := keys.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	pack, err := ring.OpenPack(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	opened := 0
	input := source.Run{Name: os.Args[3], Open: func() (io.ReadCloser, error) {
		if opened++; opened > 1 {
			mark()
		}
		if opened > 2 {
			return nil, io.EOF
		}
		return os.Open(os.Args[3])
	}}
	rows := slices.Collect(batch.Score(context.Background(), []*modelpack.Pack{pack}, slices.Repeat([]source.Run{input}, 3), false))
	if !slices.ContainsFunc(rows, func(row batch.Row) bool { return !row.Refused }) {
		log.Fatalf("boldbox score refuses %s", input.Name)
	}
}
