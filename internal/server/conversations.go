package server

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/mechtrace/mechtrace/internal/project"
)

func (s *Server) analyze(r *request) (any, error) {
	window, top := r.window(), r.top()
	r.takeTurns()
	if r.err != nil {
		return nil, r.err
	}
	return s.project.Analyze(r.Context(), r.file, window, top)
}

// takeTurns lets a JSON body stand for an uploaded file, so that its turns are read and checked as a file's are.
func (r *request) takeTurns() {
	if r.file.Name != "" {
		return
	}
	turns := bytes.TrimSpace(r.file.Data)
	if bytes.HasPrefix(turns, []byte("{")) {
		body := decode[struct {
			Turns json.RawMessage
			About string
		}](r)
		turns, r.file.Fields["about"] = body.Turns, cmp.Or(body.About, r.field("about"))
	}
	if !bytes.HasPrefix(turns, []byte("[")) {
		r.refuse(project.Invalid, `send JSON such as {"turns": [{"speaker": "Mei", "text": "Why is it cold?"}]}, or a multipart form with the file in a field named file`)
	} else if bytes.HasPrefix(bytes.TrimSpace(turns[1:]), []byte("]")) {
		r.refuse(project.Unusable, "the list of turns is empty")
	}
	r.file.Name, r.file.Data = "turns.json", turns
}

func (s *Server) overview(r *request) (any, error) {
	window, top := r.window(), r.top()
	if r.err != nil {
		return nil, r.err
	}
	return s.project.Overview(r.Context(), window, top)
}

func (s *Server) addFile(r *request) (any, error) {
	var replace []int64
	if json.Unmarshal([]byte("["+r.field("replace")+"]"), &replace) != nil {
		r.refuse(project.Invalid, "replace must be conversations' ids with commas between")
	}
	r.needFile()
	if r.err != nil {
		return nil, r.err
	}
	return s.project.AddFile(r.Context(), r.file, replace...)
}

func (s *Server) addExamples(r *request) (any, error) {
	return s.project.AddExamples(r.Context())
}

func (s *Server) readAgain(r *request) (any, error) {
	id := r.pathNumber("id")
	if r.err != nil {
		return nil, r.err
	}
	return s.project.ReadAgain(r.Context(), id, r.file)
}

func (s *Server) conversation(r *request) (any, error) {
	id, by := r.pathNumber("id"), r.ranking()
	if r.err != nil {
		return nil, r.err
	}
	return s.project.Conversation(r.Context(), id, by, r.given("only_coder"))
}

func (s *Server) editConversation(r *request) (any, error) {
	id, change := r.pathNumber("id"), decode[project.Edit](r)
	if r.err != nil {
		return nil, r.err
	}
	return s.project.EditConversation(r.Context(), id, change)
}

func (s *Server) deleteConversations(*request) (any, error) {
	return nil, s.project.DeleteConversations()
}

func (s *Server) explain(r *request) (any, error) {
	turn := r.turn()
	if r.err != nil {
		return nil, r.err
	}
	return s.project.Explain(r.Context(), turn, r.place("code"))
}
