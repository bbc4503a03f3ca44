// Command a72 models boldbox on the Pi 4's Cortex-A72, with llvm-mca:
//
//	go run ./hwtest/a72                           each NEON inner loop against its limit
//	go run ./hwtest/a72 PACK FILE                 the instructions and cycles of scoring a file
//	go run ./hwtest/a72 [-volumes N] PACK FOLDER  the same for a DICOM export, and its stages on four cores
//
// The last two sample the arm64 program under qemu-aarch64, which takes a C
// compiler, and trust the keys in $BOLDBOX_HOME. The items of each parallel loop
// are timed one by one and dealt to four cores, and all else runs on one. Traffic
// between memory and a modelled cache is added at the Pi's bandwidth, as if no work
// overlapped it. The model has no waits for a cache, no mispredicted branches, no
// kernel and no drive, so a real Pi will be slower.
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/boldbox/boldbox/hwtest/internal/exports"
)

func main() {
	log.SetFlags(0)
	volumes := flag.Int("volumes", 0, "make the export this long, by playing it forwards and backwards")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, os.Getenv("BOLDBOX_HOME"), *volumes, flag.Args()); err != nil {
		log.Fatal("a72: ", err)
	}
}

func run(ctx context.Context, out io.Writer, home string, volumes int, args []string) error {
	if len(args) != 0 && (len(args) != 2 || home == "") {
		return errors.New("give no arguments, or PACK and a file or folder with $BOLDBOX_HOME set")
	}
	scratch, err := os.MkdirTemp("", "boldbox-a72")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	guest := filepath.Join(scratch, "guest")
	code, err := buildGuest(ctx, guest)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return reportLoops(ctx, out, code)
	}
	input := args[1]
	if volumes > 0 {
		input = filepath.Join(scratch, "export")
		if err := exports.Resize(ctx, args[1], input, volumes); err != nil {
			return err
		}
	}
	executed, err := record(ctx, guest, code, home, args[0], input)
	if err != nil {
		return err
	}
	return reportScan(ctx, out, code, executed)
}
