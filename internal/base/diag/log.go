package diag

import (
	"context"
	"log/slog"
)

// Log gives the warnings of an operation, such as a read, to a logger, if there is one.
func Log(ctx context.Context, logger *slog.Logger, operation string, warnings []string) {
	if logger == nil {
		return
	}
	for _, warning := range warnings {
		logger.WarnContext(ctx, warning, "operation", operation)
	}
}
