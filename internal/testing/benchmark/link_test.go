package benchmark_test

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// latencyProxy starts a TCP proxy that adds latency to every round trip, including those of TLS
// handshakes. It returns the address on which it listens.
func latencyProxy(b *testing.B, address string, roundTrip time.Duration) string {
	listener, err := new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0")
	require.NoError(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := new(net.Dialer).DialContext(b.Context(), "tcp", address)
			if err != nil {
				_ = client.Close()
				continue
			}
			go delay(client, server, roundTrip/2)
			go delay(server, client, roundTrip/2)
		}
	}()
	return listener.Addr().String()
}

// delay copies a stream with added latency, without reducing its throughput.
func delay(to, from net.Conn, latency time.Duration) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan chunk, 4096)
	go func() {
		defer close(inFlight)
		buffer := make([]byte, 64<<10)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			inFlight <- chunk{append([]byte(nil), buffer[:n]...), time.Now().Add(latency)}
		}
	}()
	defer to.Close()
	for c := range inFlight {
		time.Sleep(time.Until(c.due))
		_, _ = to.Write(c.data) // If the peer has gone, the opposite direction closes the source.
	}
}
