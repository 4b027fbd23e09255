package runs

import "sync"

// A reading names what is asked of a file: the kind of question, and all that the answer depends on.
type reading struct{ file, kind, question string }

// once returns what read gives. If the file is not the run's own, many runs may ask the same of it, and only the first reads it.
// The answer is then shared, and must not be changed.
func once[T any](w *World, r *Run, of reading, read func() (T, error)) (T, error) {
	if _, own := r.Files.Find(of.file); own {
		return read()
	}
	answer, _ := w.answers.LoadOrStore(of, sync.OnceValues(read))
	return answer.(func() (T, error))()
}
