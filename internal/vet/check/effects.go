package check

import (
	"cmp"
	"go/types"
	"strings"
)

// effectKey tells effects apart. Each write counts, but of the reads of a place only the first.
type effectKey struct {
	Memory
	write Site
}

// maxIndirections is how far from its owner a read is still noted.
const maxIndirections = 3

// read notes that the function uses a value.
func (w *walker) read(value path, site Site) {
	value = value.whole()
	kind := value.root.Kind
	_, isAddress := value.steps.without(address)
	if (kind == global || kind == parameter) && !isAddress && strings.Count(string(value.steps), string(indirect)) <= maxIndirections {
		w.record(Effect{Memory: Memory{value.root.Owner, value.steps}, Site: site})
	}
}

// write notes that the function changes a place.
func (w *walker) write(place path, guard Guard, site Site) {
	if w.silenced[w.lineOf(site.pos)] {
		return
	}
	for emitted, param := range w.emitted {
		if emitted.contains(place) && !w.unreachable {
			callback := w.summary.callback(param)
			callback.Reused = cmp.Or(callback.Reused, &site)
		}
	}
	switch {
	case place.root.Kind == broadcast && guard != underOnce:
		w.reportAt(Broadcasts, site, site.pos, "a broadcast's value is changed; on a cluster each process has its own copy, "+
			"so no other sees the change, and tasks race on it; change a copy, or gather results in an Accumulator")
	case place.root.Kind != local:
		w.record(Effect{Memory{place.root.Owner, place.steps}, true, guard, site})
	}
}

func (w *walker) record(e Effect) {
	if !e.Write && w.silenced[w.lineOf(e.Site.pos)] {
		return
	}
	if w.inJob && e.Owner.Kind == global {
		w.globals.Job = addEffect(w.globals.Job, e)
	}
	key := effectKey{Memory: e.Memory}
	if e.Write {
		key.write.pos = e.Site.pos
	}
	if !w.recorded[key] {
		w.recorded[key] = true
		w.summary.Effects = append(w.summary.Effects, e)
	}
}

// emit notes that a value of type t was passed to a callback, which may keep whatever it refers to.
func (w *walker) emit(param int, value path, t types.Type) {
	for _, place := range references(value, t) {
		if _, known := w.emitted[place]; place.steps.isExact() && !known {
			w.emitted[place] = param
		}
	}
	if is[*types.Pointer](t) && is[*types.Struct](pointee(t)) {
		w.emit(param, w.load(value.target()), pointee(t))
	}
}
