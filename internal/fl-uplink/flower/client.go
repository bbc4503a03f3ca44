// Package flower is a node's side of Flower's HTTP Fleet API. Fill in a [Client]
// and call [Client.Run].
//
// That API is private to Flower and changes often, so nothing else knows of it.
// A node exchanges only data: it never fetches the app bundle of a run.
package flower

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/boldbox/boldbox/internal/protobuf"
)

// A Client keeps one node in a federation. Its functions are called one at a time.
type Client struct {
	Server
	// Answer's error is sent to the server.
	Answer func(context.Context, *Request) (*Reply, error)
	// Ready is called on joining, and after each message with what went wrong
	// with it, if anything. Its own error makes the node leave for good.
	Ready func(last error) error
	// Offline says why the node is not connected, before it tries again.
	Offline func(error)
}

const (
	// heartbeat is the shortest that Flower allows. A node is offline after two of silence.
	heartbeat = 10 * time.Second
	// A node asks soon after a message, since a secure sum is four in a row, and then ever less often.
	firstPoll, poll = 50 * time.Millisecond, 2 * time.Second
	// rejoinDelay lets a waiting strategy, which looks every 3 s, see that the node
	// has gone. Otherwise it would wait for the reply to a message that was lost.
	rejoinDelay = 5 * time.Second
)

// ErrNotAdmitted has two causes, which Flower does not tell apart.
var ErrNotAdmitted = errors.New("the node's key is not registered, or its last session has yet to lapse")

// Run returns when ctx ends, Ready fails, or the server proves to be of another version.
func (c *Client) Run(ctx context.Context) error {
	l, err := newLink(c.Server, time.Now())
	if err != nil {
		return err
	}
	defer l.client.CloseIdleConnections()
	for {
		leave, err := c.session(ctx, l)
		if ctx.Err() != nil {
			return nil
		} else if leave || errors.Is(err, ErrVersion) {
			return err
		}
		c.Offline(err)
		if errors.Is(err, ErrNotAdmitted) {
			sleep(ctx, 2*heartbeat)
		}
		sleep(ctx, rejoinDelay)
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// activate registers the key itself only if the server lets any node do so.
func (l *link) activate(ctx context.Context) (node uint64, err error) {
	key := protobuf.Message{}.Bytes(1, l.publicKey)
	response, err := l.call(ctx, "activate-node", key.Double(2, heartbeat.Seconds()))
	// A gRPC server resets the stream, and net/http does not export that error's type.
	if err != nil && strings.HasPrefix(err.Error(), "stream error") {
		return 0, fmt.Errorf("%w, and this port seems to serve gRPC", ErrVersion)
	}
	if refusedWith(err, http.StatusPreconditionFailed) {
		if _, err := l.call(ctx, "register-node", key); err != nil {
			return 0, ErrNotAdmitted
		}
		response, err = l.call(ctx, "activate-node", key.Double(2, heartbeat.Seconds()))
	}
	return response.Numbers[1], err
}

// A session lasts from joining to disconnecting.
type session struct {
	*link
	node uint64
}

func (c *Client) session(ctx context.Context, l *link) (leave bool, err error) {
	node, err := l.activate(ctx)
	if err != nil {
		return false, err
	}
	s := session{l, node}
	defer func() { s.end(ctx, leave) }()
	var beating sync.WaitGroup
	defer beating.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	beating.Go(func() { s.sendHeartbeats(ctx) })

	for last := error(nil); ; {
		if err := c.Ready(last); err != nil {
			return true, err
		}
		asked, err := s.await(ctx)
		if err != nil {
			return false, err
		}
		// A run that is stopped while the node works forbids the reply.
		if last, err = s.serve(ctx, asked, c.Answer); refusedWith(err, http.StatusForbidden) {
			last = errors.New("the run has ended")
		} else if err != nil {
			return false, err
		}
	}
}

func (s session) request() protobuf.Message {
	return protobuf.Message{}.Bytes(1, protobuf.Message{}.Uint(1, s.node))
}

// sendHeartbeats ignores failures: the next heartbeat may get through, and polling reports those that last.
func (s session) sendHeartbeats(ctx context.Context) {
	for ctx.Err() == nil {
		once, cancel := context.WithTimeout(ctx, heartbeat)
		_, _ = s.call(once, "send-node-heartbeat", s.request().Double(2, heartbeat.Seconds()))
		cancel()
		sleep(ctx, heartbeat/2)
	}
}

// end ignores failure, after which the session lapses. Flower drops the uncollected
// reply of a node that is offline, so one that has just given its last stays for a while.
func (s session) end(ctx context.Context, linger bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if linger {
		_, _ = s.call(ctx, "send-node-heartbeat", s.request().Double(2, 2*heartbeat.Seconds()))
	} else {
		_, _ = s.call(ctx, "deactivate-node", protobuf.Message{}.Uint(1, s.node))
	}
}

// await returns the metadata of the next message.
func (s session) await(ctx context.Context) (protobuf.Fields, error) {
	for pause := firstPoll; ; pause = min(pause*3/2, poll) {
		response, err := s.call(ctx, "pull-messages", s.request())
		if err != nil {
			return protobuf.Fields{}, err
		}
		if envelope := response.Bytes(2); envelope != nil {
			message, messageErr := protobuf.Parse(envelope)
			metadata, err := protobuf.Parse(message.Bytes(1))
			return metadata, cmp.Or(messageErr, err)
		}
		sleep(ctx, pause)
	}
}

// serve replies to a message, with a refusal if it cannot be read or answered.
func (s session) serve(ctx context.Context, asked protobuf.Fields, answer func(context.Context, *Request) (*Reply, error)) (refused, err error) {
	id, inRun := string(asked.Bytes(idField)), slices.Clip(s.request().Uint(2, asked.Numbers[runField]))
	r := reader{fetch: func(id string) ([]byte, error) { return s.pull(ctx, inRun.Text(3, id)) }}
	request, refused := r.request(id)
	_, _ = s.call(ctx, "confirm-message-received", inRun.Text(3, id)) // it only frees the server's copy
	var content *object
	if refused == nil {
		request.Type, request.Run = string(asked.Bytes(typeField)), asked.Numbers[runField]
		var reply *Reply
		if reply, refused = answer(ctx, request); refused == nil {
			content = reply.content(request.arrayName)
		}
	}
	message, envelope := replyTo(asked, content, refused)
	upload, err := s.callWithRetry(ctx, "push-messages", s.request().Bytes(2, envelope).Bytes(3, message.tree()))
	for _, o := range message.all() {
		if err == nil && slices.ContainsFunc(upload.Strings[3], func(id []byte) bool { return string(id) == o.id }) {
			err = s.push(ctx, inRun.Text(3, o.id).Bytes(4, o.content).Bytes(5, upload.Bytes(4)))
		}
	}
	return refused, err
}

func (s session) push(ctx context.Context, request protobuf.Message) error {
	response, err := s.callWithRetry(ctx, "push-object", request)
	if err == nil && response.Numbers[1] == 0 {
		return errors.New("the server did not keep the reply")
	}
	return err
}

// pull waits for an object that the strategy is still uploading.
func (s session) pull(ctx context.Context, request protobuf.Message) ([]byte, error) {
	const patience = 3 * time.Minute
	for start := time.Now(); time.Since(start) < patience; sleep(ctx, poll/4) {
		switch response, err := s.callWithRetry(ctx, "pull-object", request); {
		case err != nil:
			return nil, err
		case response.Numbers[1] == 0:
			return nil, errors.New("the server lacks part of the message")
		case response.Numbers[2] != 0:
			return response.Bytes(3), nil
		}
	}
	return nil, fmt.Errorf("part of the message did not come in %v", patience)
}

// callWithRetry repeats a call through a short break in the network, since a reply may have cost privacy budget.
func (s session) callWithRetry(ctx context.Context, name string, request protobuf.Message) (protobuf.Fields, error) {
	return backoff.Retry(ctx, func() (protobuf.Fields, error) {
		response, err := s.call(ctx, name, request)
		if r, refused := errors.AsType[refusal](err); refused && r.status < http.StatusInternalServerError ||
			errors.Is(err, ErrVersion) || errors.Is(err, errTooLarge) {
			err = backoff.Permanent(err)
		}
		return response, err
	}, backoff.WithMaxElapsedTime(2*heartbeat))
}
