package diag

// HashKey is a secret, so the command takes it from a variable, and has no flag for it.
const HashKey Option = "Options.HashKey"
