package storage

// A skim is SkimPieces pieces, evenly spread, that cover one byte in SkimFactor.
const (
	SkimPieces = 32
	SkimFactor = 8
)

// CanSkim reports whether a skim of a split of text saves time. Only a file that was cut can be read from
// anywhere, and each piece costs a remote store a request.
func (s Split) CanSkim() bool {
	size := s.End - s.Start
	return size < s.File.Size && size >= 2*SkimPieces*windowSize && s.File.Path.IsLocal()
}

// Skim yields the pieces of a skim.
func (s Split) Skim(yield func(Split) bool) {
	stride := (s.End - s.Start) / SkimPieces
	for i := range int64(SkimPieces) {
		start := s.Start + i*stride
		if !yield(Split{File: s.File, Start: start, End: start + stride/SkimFactor}) {
			return
		}
	}
}
