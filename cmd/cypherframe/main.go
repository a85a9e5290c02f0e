// Command cypherframe moves tables in and out of Neo4j.
package main

import (
	"os"

	"github.com/cypherframe/cypherframe/cmd/cypherframe/internal/cli"
)

func main() { os.Exit(cli.Main()) }
