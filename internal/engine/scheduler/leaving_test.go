package scheduler

import "github.com/hibana-go/hibana/internal/task"

// handOver makes an executor leave, and has some executor copy some of its map output. The news of the copy may
// come after other events.
func (w *world) handOver(id task.ExecutorID) {
	from, adopter := w.executors[id], pick(w, w.alive)
	from.leaving = true
	w.s.ExecutorLeaving(id)
	for _, held := range w.s.Holdings(id).Shuffles {
		var copied []task.ID
		for _, out := range held.Outputs {
			if content, ok := from.outputs[out.Attempt]; ok && adopter != id && w.executors[adopter] != nil && !w.chance(4) {
				w.executors[adopter].outputs[out.Attempt], copied = content, append(copied, out.Attempt)
			}
		}
		if w.chance(3) {
			w.disturb()
			w.decide()
		}
		w.s.OutputsCopied(adopter, held.Shuffle, copied)
	}
}

func (w *world) staying() (n int) {
	for _, e := range w.executors {
		if !e.leaving {
			n++
		}
	}
	return n
}
