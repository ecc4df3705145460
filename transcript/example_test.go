package transcript_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mechtrace/mechtrace/transcript"
)

// A speaker's consecutive rows become one turn, with the highest of their labels.
func ExampleParse() {
	table := "speaker,text,label\nMei,It got smaller.,1\nMei,The heat melts it.,4\nJo,Can I try?,0\n"
	book := transcript.Russ()
	file, err := transcript.Parse(context.Background(), "ice.csv", []byte(table), transcript.Options{Codebook: book})
	if err != nil {
		log.Fatal(err)
	}
	c := file.Conversations[0]
	for _, turn := range c.Turns {
		fmt.Printf("%s: %s (%s)\n", c.Speakers[turn.Speaker], turn.Text, book.Classes()[turn.Label()].Name)
	}
	// Output:
	// Mei: It got smaller. The heat melts it. (Activities)
	// Jo: Can I try? (No evidence)
}

// Rows can be corrected before they become turns, and each turn says which rows it holds.
func ExampleBuild() {
	ctx, table := context.Background(), "speaker,text\nMei,It got smaller.\nMei,Why?\nJo,The heat melts it.\n"
	rows, err := transcript.ParseRows(ctx, "ice.csv", []byte(table), transcript.Options{})
	if err != nil {
		log.Fatal(err)
	}
	rows.Parts[0].Rows[1].Speaker = "Jo"
	file, err := transcript.Build(ctx, rows, transcript.Options{})
	if err != nil {
		log.Fatal(err)
	}
	c := file.Conversations[0]
	for _, turn := range c.Turns {
		fmt.Println(turn.Rows, c.Speakers[turn.Speaker]+":", turn.Text)
	}
	// Output:
	// [0] Mei: It got smaller.
	// [1 2] Jo: Why? The heat melts it.
}
