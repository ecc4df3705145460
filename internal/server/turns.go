package server

import (
	"bytes"
	"encoding/json"
	"net/http"
)

// takeTurns lets a JSON body stand for an uploaded file, so that its turns are read and checked as a file's are.
func (r *request) takeTurns() error {
	if r.name != "" {
		return nil
	}
	body := struct{ Turns json.RawMessage }{bytes.TrimSpace(r.body)}
	if bytes.HasPrefix(body.Turns, []byte("{")) {
		body.Turns = nil
		if err := r.decode(&body); err != nil {
			return err
		}
	}
	if !bytes.HasPrefix(body.Turns, []byte("[")) {
		return refuse(http.StatusBadRequest, `send JSON such as {"turns": [{"speaker": "Mei", "text": "Why is it cold?"}]}, or a multipart form with the file in a field named file`)
	}
	if bytes.HasPrefix(bytes.TrimSpace(body.Turns[1:]), []byte("]")) {
		return refuse(http.StatusUnprocessableEntity, "the list of turns is empty")
	}
	r.name, r.body = "turns.json", body.Turns
	return nil
}
