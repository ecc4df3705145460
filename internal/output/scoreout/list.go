package scoreout

import (
	"slices"

	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/output/csvout"
)

// ItemColumn and IDColumn say which answer a row is about.
var (
	ItemColumn = csvout.Column{"item", "the item, or question"}
	IDColumn   = csvout.Column{"id", "the answer's id, or else its number in its file"}
)

var (
	scoreColumns = []csvout.Column{
		{"score", "the human score, if there is one"},
		{"prediction", "the model's score, clipped to the scale. It is empty for an answer off the topic, where people do not give those the lowest score"},
		{"rounded", "the nearest level of the scale, with halves going up"},
	}
	noteColumn = csvout.Column{"note", "what a person should know: `empty` or `off topic` if the answer got the lowest score, or none, for that reason, " +
		"`word list` if it is keywords and no sentence, `cut` if it was scored without its end, and `first guess` if it rests on an idea that had no label"}
)

var (
	tested = csvout.Entry{
		Name: "predictions.csv", About: "A row for each answer, scored by a model that did not train on it.",
		Layout: csvout.Layout{
			Columns: slices.Concat([]csvout.Column{ItemColumn, IDColumn, {"fold", "the fold in which it was tested"}}, scoreColumns, []csvout.Column{
				{"length", "the prediction of the baseline that knows only the answer's length"},
				{"tfidf", "the prediction of the baseline on words and pairs of words"},
				{"score2", "the second human's score"},
				{"group", "its value in the column of `--group`"},
				{"subgroup", "its value in the column of `--subgroup`"},
				noteColumn,
				{"repeat", "1 for a copy or near copy of an earlier answer that people judged alike. The figures leave it out"},
			}),
			Telltale: "fold prediction rounded tfidf",
		},
	}
	runMetrics = csvout.Entry{
		Name:  "metrics.json",
		About: "The settings, and for each item the chosen rate and epochs, the figures of agreement, and the confusion matrices, which have a row for each human score.",
	}
	scores = csvout.Entry{
		Name: ours.Scores, About: "A row for each answer. It goes to stdout, or to the file that `--out` names. With a rubric, each idea adds the columns `NAME probability` and `NAME span`.",
		Layout: csvout.Layout{
			Columns:  slices.Concat([]csvout.Column{ItemColumn, IDColumn}, scoreColumns, []csvout.Column{noteColumn, {"text", "the answer"}}),
			Telltale: "item id prediction rounded note text",
		},
	}
	explainedAnswers = csvout.Entry{
		Name: "answers.csv", About: "A row for each answer, with checks of its explanation.",
		Layout: csvout.Layout{
			Columns: slices.Concat(scores.Columns, []csvout.Column{
				{"moved_salient", "how far the unclipped prediction moves when the salient words are deleted"},
				{"moved_random", "the mean of the same for five random sets of as many words"},
				{"difference", "under `--method integrated`, the prediction less that for zero word vectors, which the weights should sum to"},
				{"gap", "by how much they miss it"},
			}),
			Telltale: "prediction rounded moved_salient moved_random",
		},
	}
	explainedWords = csvout.Entry{
		Name: "words.csv", About: "A row for each word of each answer.",
		Layout: csvout.Layout{
			Columns: []csvout.Column{
				ItemColumn, IDColumn,
				{"position", "the word's place in the answer, from 1"},
				{"word", "the word as the student wrote it"},
				{"weight", "its weight. An answer's weights sum to 1, but under `--method integrated` they are signed, and in points of the score"},
				{"salient", "1 for the fifth of the answer's words with the largest weights"},
				{"seen", "how often training saw the word"},
				{"rare", "1 for a salient word that training saw only once or twice"},
			},
			Telltale: "position word weight salient seen rare",
		},
	}
	explainedItems = csvout.Entry{Name: "summary.json", About: "Each item's mean faithfulness, and its rare words."}
)

// Ideas is written by score cv and score explain, where there is a rubric.
var Ideas = csvout.Entry{
	Name: "ideas.csv", About: "With a rubric: a row for each answer and each idea of its item.",
	Layout: csvout.Layout{
		Columns: []csvout.Column{
			ItemColumn, IDColumn,
			{"idea", "the idea's name"},
			{"label", "1 if a person found the idea in the answer, 0 if not, and empty if nobody looked"},
			{"probability", "the model's probability that the answer holds the idea"},
			{"predicted", "1 if that is over a half"},
			{"span", "the clause of the answer that says most for the idea"},
			noteColumn,
		},
		Telltale: "idea label probability predicted span",
	},
}

// ExplanationPage is the page among the Explained.
const ExplanationPage = "explain.html"

// The files of score cv, score predict and score explain.
var (
	CrossValidated = []csvout.Entry{tested, Ideas, runMetrics, {Name: RunFile, About: "The answers and their saliency maps, for `score compare`."}}
	Predicted      = []csvout.Entry{scores}
	Explained      = []csvout.Entry{
		explainedAnswers, explainedWords, Ideas, explainedItems, {Name: ExplanationPage, About: "One self-contained page that shows the words behind each score."},
	}
)
