package server

import (
	"io/fs"

	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
)

type route struct {
	pattern string
	lane    lane
	status  int // of a success
	handle  handler
}

// A lane is how a route's requests are let in.
type lane int

const (
	quick  lane = 0         // does little work, and so must answer even while the queue is full
	queued lane = 1 << iota // computes, or takes a file
	public                  // needs no token
	open                    // stores nothing and shows nothing of the study, so it needs a token only if the user chose one
)

// A handler returns its answer: a value to send as JSON, a project.Download, an http.Handler that writes its own, or nil.
type handler func(*request) (any, error)

func (s *Server) routes() []route {
	p := s.project
	own, _ := fs.Sub(assets, "assets") // It fails only for a malformed name.
	return []route{
		{"GET /{$}", quick, 200, asset(own, "index.html")},
		{"GET /assets/app/{file}", public, 200, asset(own, "")},
		{"GET /assets/view/{file}", public, 200, asset(report.Assets(), "")},
		{"POST /signin", public, 303, s.signIn},
		{"POST /signout", public, 204, s.signOut},
		{"GET /healthz", public, 200, health},
		{"GET /metrics", open, 200, s.metrics},
		{"GET /api/v1/openapi.json", open, 200, asset(own, "openapi.json")},

		{"POST /api/v1/analyze", queued | open, 200, s.analyze},
		{"GET /api/v1/workspace", quick, 200, s.describeWorkspace},

		{"GET /api/v1/codebook", quick, 200, plain(p.CodebookFile)},
		{"PUT /api/v1/codebook", queued, 204, s.setCodebook},
		{"POST /api/v1/codebook/drafts", queued, 200, s.draftCodebook},

		{"GET /api/v1/conversations", queued, 200, s.overview},
		{"POST /api/v1/conversations", queued, 201, s.addFile},
		{"DELETE /api/v1/conversations", quick, 204, s.deleteConversations},
		{"POST /api/v1/examples", queued, 201, s.addExamples},
		{"GET /api/v1/conversations/{id}", queued, 200, s.conversation},
		{"PATCH /api/v1/conversations/{id}", queued, 200, s.editConversation},
		{"DELETE /api/v1/conversations/{id}", quick, 204, remove(p.DeleteConversation)},
		{"POST /api/v1/conversations/{id}/reading", queued, 201, s.readAgain},
		{"GET /api/v1/conversations/{id}/turns/{turn}/explanation", queued, 200, s.explain},
		{"GET /api/v1/search", queued, 200, s.search},

		{"GET /api/v1/people", queued, 200, plain(p.People)},
		{"PATCH /api/v1/people", queued, 200, s.editPeople},
		{"POST /api/v1/names/candidates", queued, 200, onNames(p.FindNames)},
		{"POST /api/v1/names/key", queued, 200, onNames(p.NamesKey)},
		{"POST /api/v1/names/replacement", queued, 200, onNames(p.ReplaceNames)},

		{"PUT /api/v1/conversations/{id}/turns/{turn}/label", quick, 204, s.setClass},
		{"DELETE /api/v1/conversations/{id}/turns/{turn}/label", quick, 204, s.clearClass},
		{"GET /api/v1/conversations/{id}/turns/{turn}/codes", quick, 200, s.labelOf},
		{"PUT /api/v1/conversations/{id}/turns/{turn}/codes", quick, 200, s.setLabel},
		{"GET /api/v1/history", quick, 200, s.history},
		{"POST /api/v1/history/{id}/undo", quick, 200, byID(p.Undo)},
		{"PATCH /api/v1/coders", quick, 204, s.renameCoder},
		{"GET /api/v1/agreement", queued, 200, s.agreement},
		{"GET /api/v1/queue", queued, 200, s.labelQueue},

		{"GET /api/v1/findings", queued, 200, s.findings},
		{"GET /api/v1/sample", queued, 200, plain(p.Sample)},
		{"PUT /api/v1/sample", queued, 200, s.setSample},
		{"POST /api/v1/attributes", queued, 200, s.setAttributes},
		{"GET /api/v1/excerpts", queued, 200, s.listExcerpts},
		{"POST /api/v1/conversations/{id}/excerpts", quick, 201, edit(p.AddExcerpt)},
		{"PATCH /api/v1/excerpts/{id}", quick, 200, edit(p.EditExcerpt)},
		{"DELETE /api/v1/excerpts/{id}", quick, 204, remove(p.DeleteExcerpt)},
		{"GET /api/v1/export/{file}", queued, 200, s.export},

		{"GET /api/v1/training", quick, 200, s.training},
		{"POST /api/v1/training", quick, 202, s.startTraining},
		{"DELETE /api/v1/training", quick, 204, s.cancelTraining},
		{"GET /api/v1/models", quick, 200, list("models", p.Models)},
		{"POST /api/v1/models", queued, 201, upload(p.AddModel)},
		{"PUT /api/v1/models/current", queued, 204, s.useModel},
		{"PATCH /api/v1/models/{id}", quick, 204, s.rename(workspace.Model)},
		{"DELETE /api/v1/models/{id}", quick, 204, remove(p.DeleteModel)},
		{"GET /api/v1/models/{id}/file", queued, 200, byID(p.ModelFile)},
		{"GET /api/v1/models/{id}/comparison", queued, 200, s.compareModel},

		{"GET /api/v1/scorers", queued, 200, list("scorers", p.Scorers)},
		{"POST /api/v1/scorers", queued, 201, upload(p.AddScorer)},
		{"PATCH /api/v1/scorers/{id}", quick, 204, s.rename(workspace.Scorer)},
		{"DELETE /api/v1/scorers/{id}", quick, 204, s.deleteScorer},
		{"POST /api/v1/scorers/{id}/score", queued | open, 200, s.score},
		{"GET /api/v1/rubrics", quick, 200, list("rubrics", p.Rubrics)},
		{"POST /api/v1/rubrics", queued, 201, s.addRubric},
		{"GET /api/v1/rubrics/{id}", queued, 200, s.ideaTable},
		{"PATCH /api/v1/rubrics/{id}", quick, 200, edit(p.EditRubric)},
		{"DELETE /api/v1/rubrics/{id}", queued, 204, remove(p.DeleteRubric)},
		{"POST /api/v1/rubrics/{id}/answers", queued, 200, s.addAnswers},
		{"PUT /api/v1/answers/{id}/ticks", quick, 200, edit(p.Tick)},
		{"DELETE /api/v1/answers/{id}", queued, 204, remove(p.DeleteAnswer)},
	}
}

// The calls of these common shapes need no handler of their own.

func plain[T any](call func() (T, error)) handler {
	return func(*request) (any, error) { return call() }
}

func list[T any](name string, call func() ([]T, error)) handler {
	return func(*request) (any, error) {
		items, err := call()
		return object{name: items}, err
	}
}

func byID[T any](call func(id int64) (T, error)) handler {
	return func(r *request) (any, error) {
		id := r.pathNumber("id")
		if r.err != nil {
			return nil, r.err
		}
		return call(id)
	}
}

func remove(call func(id int64) error) handler {
	return byID(func(id int64) (any, error) { return nil, call(id) })
}

func edit[Body, T any](call func(id int64, body Body) (T, error)) handler {
	return func(r *request) (any, error) {
		id, body := r.pathNumber("id"), decode[Body](r)
		if r.err != nil {
			return nil, r.err
		}
		return call(id, body)
	}
}

func upload[T any](call func(project.File) (T, error)) handler {
	return func(r *request) (any, error) {
		if r.needFile(); r.err != nil {
			return nil, r.err
		}
		return call(r.file)
	}
}
