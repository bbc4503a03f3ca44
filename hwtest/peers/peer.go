package main

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

//go:embed *.py
var scripts embed.FS

// A peer is a Python process that does one job with other software. It answers
// each line of JSON with one of its own.
type peer struct {
	folder   string
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

func startPeer(ctx context.Context, python, function string, threads int) (*peer, error) {
	folder, err := os.MkdirTemp("", "boldbox-peers")
	if err != nil {
		return nil, err
	}
	process := exec.CommandContext(ctx, python, filepath.Join(folder, "serve.py"), function, strconv.Itoa(threads))
	process.Env, process.Stderr = environment(threads), os.Stderr
	requests, requestsErr := process.StdinPipe()
	replies, repliesErr := process.StdoutPipe()
	if err = errors.Join(requestsErr, repliesErr, os.CopyFS(folder, scripts)); err == nil {
		err = process.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(folder))
	}
	return &peer{folder, process, requests, json.NewDecoder(replies)}, nil
}

// environment sizes the thread pools, and lets OpenBLAS pick its best kernel.
func environment(threads int) []string {
	inherited := slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "OPENBLAS_") })
	for _, pool := range []string{"OMP", "OPENBLAS", "MKL"} {
		inherited = append(inherited, fmt.Sprintf("%s_NUM_THREADS=%d", pool, threads))
	}
	return append(inherited, fmt.Sprint("ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS=", threads), "TF_CPP_MIN_LOG_LEVEL=3")
}

// close ends the process. Any failure of its own has already reached ask.
func (p *peer) close() {
	_ = p.requests.Close()
	_ = p.process.Wait()
	_ = os.RemoveAll(p.folder)
}

// An opening is the outcome of a peer's first call.
type opening struct {
	Name   string
	Answer []float64
	Took   time.Duration
}

func (p *peer) timeCalls(calls int) (mean time.Duration, err error) {
	err = p.ask(calls, &mean)
	return mean, err
}

func (p *peer) ask(request, reply any) error {
	err := json.NewEncoder(p.requests).Encode(request)
	if err == nil {
		err = p.replies.Decode(reply)
	}
	if err != nil {
		return fmt.Errorf("the peer's Python gave no answer: %w", err)
	}
	return nil
}
