package flowernode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
)

// Options say how a masked run is carried out.
type Options struct {
	// Start is a folder from [WriteStart], and Result is a new one, for [Finish].
	Start, Result string
	// Nodes is how many to wait for at the start, and Quorum the fewest in any sum.
	Nodes, Quorum int
	// Rounds is the plan's default if it is zero.
	Rounds int
}

// maxAttempts ends a run whose nodes keep declining a step.
const maxAttempts = 5

// Coordinate does a whole run by masked sums, as our own coordinator would. It
// reaches the nodes through the ServerApp, which is at the other end of in and out.
func Coordinate(ctx context.Context, in io.Reader, out io.Writer, o Options) error {
	return coordinate(ctx, &pipe{json.NewDecoder(in), json.NewEncoder(out)}, o)
}

func coordinate(ctx context.Context, app relay, o Options) error {
	if o.Quorum < secagg.MinSites || max(o.Quorum, o.Nodes) > secagg.MaxSites {
		return fmt.Errorf("a masked sum has %d to %d nodes", secagg.MinSites, secagg.MaxSites)
	}
	if exists(o.Result, "") {
		return fmt.Errorf("%s exists: the result needs a new folder", o.Result)
	}
	run, err := readPlan(o.Start, o.Rounds)
	if err != nil {
		return err
	}
	sums := &sums{app: app, quorum: o.Quorum, used: map[string]bool{}, unsound: map[string]bool{}}
	if _, err := sums.await(ctx, max(o.Nodes, o.Quorum)); err != nil {
		return err
	}
	if err := os.MkdirAll(o.Result, 0o755); err != nil {
		return err
	}
	for failures := 0; !run.Done(); {
		_, sums.step = run.Progress()
		unsound := len(sums.unsound)
		err := run.Step(ctx, sums)
		if len(sums.unsound) > unsound {
			app.log("the run starts again, as it had used a node that failed a check")
			run.Plan.Seed++ // so that no round is summed a second time
			if run, err = learn.NewRun(run.Plan); err != nil {
				return err
			}
		}
		if err == nil {
			failures = 0
			continue
		}
		if failures++; failures == maxAttempts || !errors.As(err, new(retryable)) {
			return err
		}
		app.log("will try again: " + err.Error())
	}
	data, err := run.Encode()
	if err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(o.Result, runFile), data)
}

// A relay carries messages to the nodes, which are known by Flower's ids.
type relay interface {
	// exchange leaves out the replies that did not come in time.
	exchange(messages map[string][]byte) (delivery, error)
	log(line string)
}

type delivery struct {
	Replies map[string]reply
	Online  []string
}

type reply struct {
	Data  []byte
	Error string
}

// A pipe speaks to the ServerApp in lines of JSON.
type pipe struct {
	in  *json.Decoder
	out *json.Encoder
}

type order struct {
	Messages map[string][]byte `json:",omitempty"`
	Log      string            `json:",omitempty"`
}

func (p *pipe) exchange(messages map[string][]byte) (d delivery, err error) {
	if err = p.out.Encode(order{Messages: messages}); err == nil {
		err = p.in.Decode(&d)
	}
	if err != nil {
		err = fmt.Errorf("the ServerApp does not answer: %w", err)
	}
	return d, err
}

// log leaves a broken pipe for the next exchange to report.
func (p *pipe) log(line string) { _ = p.out.Encode(order{Log: line}) }

// await returns the nodes that are online, once there are enough.
func (s *sums) await(ctx context.Context, need int) ([]string, error) {
	for last := -1; ; time.Sleep(time.Second) {
		d, err := s.app.exchange(nil)
		if err := cmp.Or(err, ctx.Err()); err != nil || len(d.Online) >= need {
			return d.Online, err
		}
		if len(d.Online) != last {
			last = len(d.Online)
			s.app.log(fmt.Sprintf("waiting for nodes: %d of the %d needed are online", last, need))
		}
	}
}
