package exchange

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/hibana-go/hibana/internal/data/block"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/task"
)

const wordSize = 8

// ServeBlocks adds the route of an executor's cache to mux. A response is a block's size, then its frames.
func ServeBlocks(mux *http.ServeMux, store *block.Store) {
	mux.HandleFunc("GET /blocks/{rdd}/{partition}", func(w http.ResponseWriter, r *http.Request) {
		rdd, rddErr := strconv.Atoi(r.PathValue("rdd"))
		partition, partitionErr := strconv.Atoi(r.PathValue("partition"))
		id := task.BlockID{RDD: task.RDDID(rdd), Partition: partition}
		frames, size, held := store.Open(id)
		if !held || rddErr != nil || partitionErr != nil {
			http.Error(w, "the executor does not have the block", http.StatusNotFound)
			return
		}
		w.Header().Set("Content-Length", fmt.Sprint(wordSize+size))
		w.Header().Set("Content-Type", "application/octet-stream")
		_, _ = w.Write(binary.LittleEndian.AppendUint64(nil, uint64(size))) // the next write fails too
		for f, err := range frames {
			if err != nil {
				store.Discard(id)
				return // the reader notices a short body
			}
			if _, err := w.Write(f); err != nil {
				return
			}
		}
	})
}

// Block returns a cached block's frames, from the first of holders that starts to send them.
func (p *Peers) Block(ctx context.Context, id task.BlockID, holders []task.ExecutorID) frame.Stream {
	return func(yield func(frame.Frame, error) bool) {
		err, begun := errors.New("no other executor has the block"), false
		for i := 0; i < len(holders) && err != nil && !begun; i++ {
			err = p.with(ctx, holders[i], func(ctx context.Context, address string) error {
				body, err := p.Client.Stream(ctx, p.Patience, http.MethodGet, address, fmt.Sprintf("/blocks/%d/%d", id.RDD, id.Partition), nil)
				if err != nil {
					return err
				}
				defer body.Close()
				for f, err := range sizedFrames(body) {
					if err != nil {
						return err
					}
					if begun = true; !yield(f, nil) {
						break
					}
				}
				return nil
			})
			if err != nil {
				err = fmt.Errorf("fetching from executor %s: %w", holders[i], err)
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// sizedFrames reads a size, and returns that many bytes of frames.
func sizedFrames(r io.Reader) frame.Stream {
	var size [wordSize]byte
	if _, err := io.ReadFull(r, size[:]); err != nil {
		return func(yield func(frame.Frame, error) bool) { yield(nil, err) }
	}
	return frame.ReadAll(r, int64(binary.LittleEndian.Uint64(size[:])))
}
