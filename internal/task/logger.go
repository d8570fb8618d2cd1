package task

import (
	"context"
	"log/slog"
	"slices"
	"strings"
)

// maxNoticeText bounds a notice's message and each of its values.
const maxNoticeText = 4 << 10

// NewLogger returns a logger that turns warnings and errors into notices, and writes all else to own.
// If copies is set, own gets the warnings and errors too.
func NewLogger(own *slog.Logger, copies bool, notify func(Notice)) *slog.Logger {
	return slog.New(noticeHandler{own: own.Handler(), copies: copies, notify: notify})
}

type noticeHandler struct {
	own    slog.Handler
	copies bool
	notify func(Notice)

	attrs []string
	// group goes before each key, as in "request.".
	group string
}

func (h noticeHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn || h.own.Enabled(ctx, level)
}

func (h noticeHandler) Handle(ctx context.Context, r slog.Record) error {
	if r.Level >= slog.LevelWarn {
		n := Notice{Level: r.Level, Message: shorten(r.Message), Attrs: slices.Clone(h.attrs)}
		for a := range r.Attrs {
			n.Attrs = appendAttr(n.Attrs, h.group, a)
		}
		h.notify(n)
		if !h.copies || !h.own.Enabled(ctx, r.Level) {
			return nil
		}
	}
	return h.own.Handle(ctx, r)
}

func (h noticeHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.own, h.attrs = h.own.WithAttrs(attrs), slices.Clone(h.attrs)
	for _, a := range attrs {
		h.attrs = appendAttr(h.attrs, h.group, a)
	}
	return h
}

func (h noticeHandler) WithGroup(name string) slog.Handler {
	h.own, h.group = h.own.WithGroup(name), h.group+name+"."
	return h
}

func appendAttr(attrs []string, group string, a slog.Attr) []string {
	value := a.Value.Resolve()
	switch {
	case a.Equal(slog.Attr{}):
		return attrs
	case value.Kind() != slog.KindGroup:
		return append(attrs, group+a.Key, shorten(value.String()))
	case a.Key != "":
		group += a.Key + "."
	}
	for _, member := range value.Group() {
		attrs = appendAttr(attrs, group, member)
	}
	return attrs
}

func shorten(text string) string {
	if len(text) <= maxNoticeText {
		return text
	}
	return strings.ToValidUTF8(text[:maxNoticeText], "") + "…"
}
