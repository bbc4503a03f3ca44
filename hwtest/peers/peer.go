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
	"time"
)

//go:embed *.py
var scripts embed.FS

// A peer is the Python process that runs other software for us. It answers
// each line of JSON with one of its own.
type peer struct {
	folder   string
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

func startPeer(ctx context.Context, python string) (*peer, error) {
	folder, err := os.MkdirTemp("", "boldbox-peers")
	if err != nil {
		return nil, err
	}
	process := exec.CommandContext(ctx, python, filepath.Join(folder, "serve.py"))
	process.Stderr = os.Stderr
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

// close ends the process. Any failure of its own has already reached ask.
func (p *peer) close() {
	_ = p.requests.Close()
	_ = p.process.Wait()
	_ = os.RemoveAll(p.folder)
}

// prepare sets up the peer's half of a job, and returns its name and answer.
func (p *peer) prepare(job string, inputs any) (name string, answer []float64, err error) {
	var reply struct {
		Name   string
		Answer []float64
	}
	err = p.ask(map[string]any{"job": job, "inputs": inputs}, &reply)
	return reply.Name, reply.Answer, err
}

// timeCalls is our timeCalls for the job that was last prepared.
func (p *peer) timeCalls(calls int) (mean time.Duration, err error) {
	err = p.ask(map[string]any{"calls": calls}, &mean)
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
