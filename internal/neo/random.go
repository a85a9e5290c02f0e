package neo

import "regexp"

var random = regexp.MustCompile(`(?i)\brand(omUUID)?\s*\(`)

// IsRandom tells that a user's condition must not be tested twice.
func IsRandom(condition string) bool { return random.MatchString(condition) }
