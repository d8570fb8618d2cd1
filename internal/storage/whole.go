package storage

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/docker/go-units"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/task"
)

// ReadBytes returns a whole file as it is stored.
func (s *Stores) ReadBytes(ctx context.Context, f File) ([]byte, error) {
	if err := s.CheckWhole(f); err != nil {
		return nil, err
	}
	in, err := s.OpenInput(ctx, f, 0)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	data := make([]byte, f.Size)
	_, err = io.ReadFull(in, data)
	return data, err
}

// ReadText returns a whole file as [Text] decodes it.
func (s *Stores) ReadText(ctx context.Context, f File) ([]byte, error) {
	if err := s.CheckWhole(f); err != nil {
		return nil, err
	}
	t, err := s.OpenText(ctx, f, 0)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	limit := int64(s.MaxRecord())
	text := bytes.NewBuffer(make([]byte, 0, f.Size+bytes.MinRead))
	if f.Size, err = text.ReadFrom(io.LimitReader(t, limit+1)); err != nil {
		return nil, err
	}
	return text.Bytes(), s.CheckWhole(f)
}

// CheckWhole refuses a file that is too large to be one record.
func (s *Stores) CheckWhole(f File) error {
	if limit := s.MaxRecord(); f.Size > int64(limit) {
		return task.Permanent(fmt.Errorf("%s holds over %s, too much for one record; %s raises the limit",
			f.Path, units.BytesSize(float64(limit)), conf.MaxLineLength.Name))
	}
	return nil
}
