package cluster

import (
	"net/http"
	"sync/atomic"
	"time"
)

// skew is how far the API server's clock is ahead of this host's, as the Date of its answers shows.
type skew struct{ ahead atomic.Int64 }

// ServerNow is the time by the cluster's clock. A laptop's own may be minutes off, and a Lease lasts seconds.
func (c *Cluster) ServerNow() time.Time { return c.Now().Add(time.Duration(c.skew.ahead.Load())) }

func (s *skew) measuring(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		sent := time.Now()
		response, err := next.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		// A load balancer may write a 5xx itself, by a clock of its own.
		date, err := http.ParseTime(response.Header.Get("Date"))
		if err == nil && response.StatusCode < http.StatusInternalServerError {
			s.note(sent, date, time.Now())
		}
		return response, nil
	})
}

// note moves the estimate no further than an answer proves. Its date was taken at some
// moment between sending and receiving, and is cut to the second.
func (s *skew) note(sent, date, received time.Time) {
	least, most := date.Sub(received), date.Add(time.Second).Sub(sent)
	s.ahead.Store(min(max(s.ahead.Load(), int64(least)), int64(most)))
}
