package progress

import (
	"context"
	"log/slog"
)

// Around returns a logger that hides the bars before it writes to log.
func (b *Bars) Around(log *slog.Logger) *slog.Logger { return slog.New(hiding{log.Handler(), b}) }

type hiding struct {
	slog.Handler
	bars *Bars
}

func (h hiding) Handle(ctx context.Context, r slog.Record) error {
	h.bars.Hide()
	return h.Handler.Handle(ctx, r)
}

func (h hiding) WithAttrs(attrs []slog.Attr) slog.Handler {
	return hiding{h.Handler.WithAttrs(attrs), h.bars}
}

func (h hiding) WithGroup(name string) slog.Handler { return hiding{h.Handler.WithGroup(name), h.bars} }
