package workspace

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"

	"github.com/mechtrace/mechtrace/scorer"
)

// A Rubric is ideas to look for, to which written answers are added.
type Rubric struct {
	ID      int64
	Name    string
	Ideas   scorer.Rubric
	Answers int
}

// An Answer has only its Item, ID, Text and Ideas.
type Answer struct {
	Number, Rubric int64
	scorer.Answer
}

// Rubrics returns them all, or the one with an id that is not 0.
func (w *Workspace) Rubrics(id int64) ([]Rubric, error) { return readRubrics(w.db, id) }

func readRubrics(from querier, id int64) (all []Rubric, err error) {
	err = each(from, func(rows *sql.Rows) error {
		var r Rubric
		err := rows.Scan(&r.ID, &r.Name, jsonColumn{&r.Ideas}, &r.Answers)
		all = append(all, r)
		return err
	}, "SELECT id, name, ideas, (SELECT count(*) FROM answers WHERE rubric = rubrics.id) FROM rubrics WHERE ?1 IN (0, id) ORDER BY id", id)
	return all, err
}

// Rubric returns one.
func (w *Workspace) Rubric(id int64) (Rubric, error) {
	found, err := w.Rubrics(id)
	if err != nil {
		return Rubric{}, err
	} else if found == nil || id == 0 {
		return Rubric{}, fmt.Errorf("rubric %d %w", id, ErrNotFound)
	}
	return found[0], nil
}

// AddRubric stores one. A name that is taken gets a number.
func (w *Workspace) AddRubric(r Rubric) (Rubric, error) {
	err := w.change(func(tx *sql.Tx) (err error) {
		if r.Name, err = freeName(r.Name, takenIn(tx, "SELECT EXISTS (SELECT 1 FROM rubrics WHERE id != ? AND name = ?)", r.ID)); err != nil {
			return err
		}
		return tx.QueryRow("INSERT INTO rubrics (name, ideas) VALUES (?, ?) RETURNING id", r.Name, jsonColumn{r.Ideas}).Scan(&r.ID)
	})
	return r, err
}

// ChangeRubric stores its name and ideas.
func (w *Workspace) ChangeRubric(r Rubric) error {
	_, err := w.db.Exec("UPDATE rubrics SET name = ?, ideas = ? WHERE id = ?", r.Name, jsonColumn{r.Ideas}, r.ID)
	return err
}

// DeleteRubric erases one, with its answers.
func (w *Workspace) DeleteRubric(id int64) error { return w.eraseRow("rubric", id) }

// DeleteAnswer erases one.
func (w *Workspace) DeleteAnswer(number int64) error { return w.eraseRow("answer", number) }

func (w *Workspace) eraseRow(noun string, id int64) error {
	return w.erase(func(tx *sql.Tx) error {
		err := tx.QueryRow("DELETE FROM "+noun+"s WHERE id = ? RETURNING id", id).Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			return fmt.Errorf("%s %d %w", noun, id, ErrNotFound)
		}
		return err
	})
}

// Answers returns a rubric's, in the order in which they were added.
func (w *Workspace) Answers(rubric int64) ([]Answer, error) {
	return readAnswers(w.db, "rubric", rubric)
}

// Answer returns one.
func (w *Workspace) Answer(number int64) (Answer, error) {
	found, err := readAnswers(w.db, "id", number)
	if err != nil {
		return Answer{}, err
	} else if found == nil {
		return Answer{}, fmt.Errorf("answer %d %w", number, ErrNotFound)
	}
	return found[0], nil
}

func readAnswers(from querier, column string, value int64) (all []Answer, err error) {
	err = each(from, func(rows *sql.Rows) error {
		var a Answer
		err := rows.Scan(&a.Number, &a.Rubric, &a.Item, &a.ID, &a.Text, jsonColumn{&a.Ideas})
		all = append(all, a)
		return err
	}, "SELECT id, rubric, item, name, text, ticks FROM answers WHERE "+column+" = ? ORDER BY id", value)
	return all, err
}

// LastAnswer returns the highest number that a stored answer has, or 0.
func (w *Workspace) LastAnswer() (number int64, err error) {
	err = w.db.QueryRow("SELECT coalesce(max(id), 0) FROM answers").Scan(&number)
	return number, err
}

// AddAnswers stores all of them, or none.
func (w *Workspace) AddAnswers(rubric int64, answers []scorer.Answer) error {
	return w.change(func(tx *sql.Tx) error {
		return forAll(tx, "INSERT INTO answers (rubric, item, name, text, ticks) VALUES (?, ?, ?, ?, ?)", len(answers), func(i int) []any {
			return []any{rubric, answers[i].Item, answers[i].ID, answers[i].Text, jsonColumn{answers[i].Ideas}}
		})
	})
}

// SetTicks stores an answer's Ideas.
func (w *Workspace) SetTicks(a Answer) error {
	_, err := w.db.Exec("UPDATE answers SET ticks = ? WHERE id = ?", jsonColumn{a.Ideas}, a.Number)
	return err
}

// ErrAlikeIdeas refuses to mix up the ticks of two ideas, or the answers to two questions.
var ErrAlikeIdeas = errors.New("would be called the same, so no name was replaced; say what each name becomes, or change the rubric")

// hideInRubrics changes the ideas, and with them the ticks, which go by their names.
func hideInRubrics(tx *sql.Tx, hide func(string) string) error {
	rubrics, err := readRubrics(tx, 0)
	for i := 0; err == nil && i < len(rubrics); i++ {
		r, was := rubrics[i], map[string]string{}
		rename := func(name string) string {
			hidden := hide(name)
			if other, taken := was[hidden]; taken && other != name {
				err = fmt.Errorf("in the rubric %q, %.60q and %.60q %w", r.Name, other, name, ErrAlikeIdeas)
			}
			was[hidden] = name
			return hidden
		}
		for j, idea := range r.Ideas {
			r.Ideas[j] = scorer.Idea{Item: rename(idea.Item), Name: rename(idea.Name), Description: hide(idea.Description)}
		}
		_, ideasErr := tx.Exec("UPDATE rubrics SET ideas = ? WHERE id = ?", jsonColumn{r.Ideas}, r.ID)
		answers, answersErr := readAnswers(tx, "rubric", r.ID)
		ticksErr := forAll(tx, "UPDATE answers SET ticks = ? WHERE id = ?", len(answers), func(j int) []any {
			ticks := map[string]bool{}
			for name, holds := range answers[j].Ideas {
				ticks[rename(name)] = holds
			}
			rename(answers[j].Item)
			return []any{jsonColumn{ticks}, answers[j].Number}
		})
		err = cmp.Or(err, ideasErr, answersErr, ticksErr)
	}
	return err
}
