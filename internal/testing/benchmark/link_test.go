package benchmark_test

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// distantLink forwards TCP to an address, and adds to each round trip, handshakes of TLS included.
// It returns its own address.
func distantLink(b *testing.B, address string, roundTrip time.Duration) string {
	listener, err := new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0")
	require.NoError(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := new(net.Dialer).DialContext(b.Context(), "tcp", address)
			if err != nil {
				_ = near.Close()
				continue
			}
			go delay(near, far, roundTrip/2)
			go delay(far, near, roundTrip/2)
		}
	}()
	return listener.Addr().String()
}

// delay holds back each piece of a stream without slowing the stream down.
func delay(to, from net.Conn, latency time.Duration) {
	type piece struct {
		data []byte
		due  time.Time
	}
	underWay := make(chan piece, 4096)
	go func() {
		defer close(underWay)
		buffer := make([]byte, 64<<10)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			underWay <- piece{append([]byte(nil), buffer[:n]...), time.Now().Add(latency)}
		}
	}()
	defer to.Close()
	for p := range underWay {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // If it has gone, the other direction closes from.
	}
}
