package sshd

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// A Cable is a way to a server that counts what it carries, and can be cut.
type Cable struct {
	Args        []string     // options for ssh that take it to [Host] this way
	Connections atomic.Int64 // made so far
	Received    atomic.Int64 // bytes from the server

	listener net.Listener
	workers  sync.WaitGroup

	mu    sync.Mutex
	whole context.Context // ends at the next cut
	cut   context.CancelFunc
}

// Cable lays one. The caller closes it.
func (s *Server) Cable() (*Cable, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	c := &Cable{listener: listener, Args: []string{
		"-F", s.Config, "-p", fmt.Sprint(listener.Addr().(*net.TCPAddr).Port), "-o", fmt.Sprintf("HostKeyAlias=[127.0.0.1]:%d", s.Port),
	}}
	c.whole, c.cut = context.WithCancel(context.Background())
	c.workers.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			c.Connections.Add(1)
			c.mu.Lock()
			whole := c.whole
			c.mu.Unlock()
			c.workers.Go(func() { c.carry(whole, near, s.Port) })
		}
	})
	return c, nil
}

func (c *Cable) carry(whole context.Context, near net.Conn, port int) {
	defer near.Close()
	far, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return
	}
	ctx, hangUp := context.WithCancel(whole)
	defer far.Close()
	c.workers.Go(func() { _, _ = io.Copy(far, near); hangUp() })
	c.workers.Go(func() { _, _ = io.Copy(counted{near, &c.Received}, far); hangUp() })
	<-ctx.Done()
}

type counted struct {
	to    io.Writer
	bytes *atomic.Int64
}

func (c counted) Write(p []byte) (int, error) {
	c.bytes.Add(int64(len(p)))
	return c.to.Write(p)
}

// Cut breaks the connections that there are. New ones can be made.
func (c *Cable) Cut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cut()
	c.whole, c.cut = context.WithCancel(context.Background())
}

// Close breaks them, and takes no more.
func (c *Cable) Close() {
	c.listener.Close()
	c.mu.Lock()
	c.cut()
	c.mu.Unlock()
	c.workers.Wait()
}
