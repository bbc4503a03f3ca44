package uplink_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"sync"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
)

func ExampleClient() {
	// The coordinator is usually another machine's `boldbox serve`.
	dir, err := os.MkdirTemp("", "federation")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	host, err := coordinator.Open(dir, coordinator.Options{})
	if err != nil {
		panic(err)
	}
	defer host.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	enrolment, err := host.Add("Leeds", listener.Addr().String())
	if err != nil {
		panic(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { _ = host.Serve(ctx, listener) })
	defer serving.Wait()

	// Set Site as well to take part in training, and Install to receive packs.
	client := &uplink.Client{Enrolment: enrolment, Changed: func(state uplink.State) {
		if ctx.Err() == nil {
			fmt.Println("connected:", state.Connected)
			stop()
		}
	}}
	client.Run(ctx)
	// Output: connected: true
}
