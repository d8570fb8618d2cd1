package rpc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// Stream is [Client.Bulk] for a peer that may hang: it fails whenever it has waited for the
// response, or a Read has waited for bytes, for longer than patience.
func (c *Client) Stream(ctx context.Context, patience time.Duration, method, address, path string, body io.Reader) (io.ReadCloser, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	s := &stream{ctx: ctx, cancel: cancel, patience: patience}
	s.timer = time.AfterFunc(patience, func() { cancel(fmt.Errorf("%s sent nothing for %v", address, patience)) })
	response, err := c.Bulk(ctx, method, address, path, body) //nolint:bodyclose // the stream closes it
	s.timer.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	s.body = response.Body
	return s, nil
}

type stream struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	body     io.ReadCloser
	timer    *time.Timer
	patience time.Duration
}

func (s *stream) Read(p []byte) (int, error) {
	s.timer.Reset(s.patience)
	n, err := s.body.Read(p)
	s.timer.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or(context.Cause(s.ctx), err)
	}
	return n, err
}

func (s *stream) Close() error {
	defer s.cancel(nil)
	return s.body.Close()
}
