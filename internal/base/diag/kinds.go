package diag

import "errors"

// ErrTakenOver is the one value behind graph.ErrTakenOver and change.ErrTakenOver.
var ErrTakenOver = errors.New("another run of this job has taken over")
