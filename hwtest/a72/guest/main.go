// Command guest scores a file or a folder, for a72 to trace:
//
//	guest HOME PACK PATH
//
// It calls mark before and after. A file is first scored once unmarked, to make the buffers.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"slices"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
	"github.com/boldbox/boldbox/modelpack/keys"
)

//go:noinline
func mark() {}

//go:noinline
func stage() {}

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
	// The work is still divided for all the cores that the program started with, but one does it.
	runtime.GOMAXPROCS(1)
	score := scoreFile
	if info, err := os.Stat(os.Args[3]); err == nil && info.IsDir() {
		score = scoreFolder
	}
	if rows := score([]*modelpack.Pack{pack}, os.Args[3]); !slices.ContainsFunc(rows, func(row batch.Row) bool { return !row.Refused }) {
		log.Fatalf("boldbox score refuses %s", os.Args[3])
	}
}

func scoreFile(packs []*modelpack.Pack, path string) []batch.Row {
	opened := 0
	input := source.Run{Name: path, Open: func() (io.ReadCloser, error) {
		if opened++; opened > 1 {
			mark()
		}
		if opened > 2 {
			return nil, io.EOF
		}
		return os.Open(path)
	}}
	return slices.Collect(batch.Score(context.Background(), packs, slices.Repeat([]source.Run{input}, 3), false))
}

func scoreFolder(packs []*modelpack.Pack, path string) []batch.Row {
	mark()
	runs, err := source.FindPaths(path)
	if err != nil {
		log.Fatal(err)
	}
	visits, _ := source.Selection{AnyTask: true}.Visits(runs)
	current := ""
	progress := func(_ source.Run, name string, _ float64) {
		if name != current {
			current = name
			fmt.Println(name)
			stage()
		}
	}
	progress(source.Run{}, "making the template", 0)
	rows := slices.Collect(batch.ScoreVisits(context.Background(), packs, visits, batch.Options{Progress: progress}))
	mark()
	return rows
}
