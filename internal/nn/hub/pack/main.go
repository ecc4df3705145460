// Pack puts the files that mechtrace reads of a sentence encoder into FOLDER/models, for a release's archives.
package main

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/sentence"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: pack NAME FOLDER")
	}
	if err := pack(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func pack(name, folder string) error {
	refuse := func(warning string) { log.Fatal(warning) } // such as that a file could not be verified, or was done without
	repo, err := hub.Open(name, hub.Options{Warn: refuse})
	if err != nil {
		return err
	}
	model, err := sentence.Open(context.Background(), repo, refuse)
	if err != nil {
		return err
	}
	return errors.Join(model.Close(), repo.Bundle(folder))
}
