package neo

import (
	"context"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

// Capacity is how much a server can do at once.
type Capacity struct {
	Cores int
	// Workers is the default number of transactions. Past one a core they only wait
	// for each other, unless the server is so far away that half their time is travel.
	Workers int
}

const (
	assumedCores = 4 // for a server that does not tell
	mostWorkers  = 8
	farAway      = 5 * time.Millisecond
)

// Capacity asks the server, the first time.
func (c *Conn) Capacity(ctx context.Context) Capacity {
	if known := c.capacity.Load(); known != nil {
		return *known
	}
	found := Capacity{Cores: assumedCores}
	const cores = "CALL dbms.queryJmx('java.lang:type=OperatingSystem') YIELD attributes " +
		"RETURN attributes.AvailableProcessors.value"
	// A hosted server may lack the procedure, or forbid it. Any other failure will show in the work itself.
	_, _ = c.exec(ctx, neo4j.AccessModeWrite, cores, nil, func(row []any) {
		if n, ok := row[0].(int64); ok {
			found.Cores = min(max(int(n), 2), mostWorkers)
		}
	})
	found.Workers = min(2*found.Cores, mostWorkers)
	for tries := 0; tries < 2 && found.Workers > found.Cores; tries++ {
		start := time.Now()
		// It takes two round trips.
		if _, err := c.Exec(ctx, neo4j.AccessModeWrite, "RETURN 1", nil); err == nil && time.Since(start) < 2*farAway {
			found.Workers = found.Cores
		}
	}
	if ctx.Err() == nil {
		c.capacity.Store(&found)
	}
	return found
}
