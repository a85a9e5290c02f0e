package limit

import "slices"

// Warn adds a new text to a job's warnings, and gives it to tell, if that is set. The last one that fits says so.
func Warn(all []string, text string, tell func(string)) []string {
	const most = 100
	if len(all) > most || slices.Contains(all, text) {
		return all
	} else if len(all) == most {
		text = "further warnings are left out: verify finds all that differs"
	}
	if tell != nil {
		tell(text)
	}
	return append(all, text)
}
