package server

import (
	"cmp"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/mechtrace/mechtrace/internal/project"
)

// The system's own table of types is not to be trusted: some call a script text/plain, which browsers refuse.
var assetTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8",
	".svg": "image/svg+xml", ".json": "application/json",
}

// asset serves the named file, or with no name the one in the path.
func asset(files fs.FS, name string) handler {
	return func(r *request) (any, error) {
		file := cmp.Or(name, r.PathValue("file"))
		data, err := fs.ReadFile(files, file)
		if err != nil {
			return http.NotFoundHandler(), nil
		}
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", assetTypes[path.Ext(file)])
			w.Write(data)
		}), nil
	}
}

func (s *Server) askForToken(w http.ResponseWriter, route string) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	if route != "GET /{$}" {
		reply(w, http.StatusUnauthorized, errorBody{Error: "this server needs its token, in the header Authorization: Bearer TOKEN. If you gave serve none, it is in the workspace's file named token"})
		return
	}
	page, _ := assets.ReadFile("assets/signin.html")
	w.Header().Set("Content-Type", assetTypes[".html"])
	w.WriteHeader(http.StatusUnauthorized)
	w.Write(page)
}

func (s *Server) signIn(r *request) (any, error) {
	form, _ := url.ParseQuery(string(r.file.Data))
	next := "/?wrong" // With no fragment here, the browser keeps that of the link which was followed.
	if s.access.SignIn(r.writer, r.Request, strings.TrimSpace(form.Get("token"))) {
		next = "/"
	}
	return http.RedirectHandler(next, http.StatusSeeOther), nil
}

func (s *Server) signOut(r *request) (any, error) {
	return nil, s.access.SignOut(r.writer, r.Request)
}

func health(*request) (any, error) { return object{"status": "ok"}, nil }

func (s *Server) metrics(*request) (any, error) { return s.instruments.handler, nil }

func (s *Server) describeWorkspace(*request) (any, error) {
	edition := s.edition.Load()
	described, err := s.project.Describe()
	return struct {
		project.Description
		Upload  int64 `json:"upload_limit"`
		SignIn  bool  `json:"sign_in"`
		Edition int64 `json:"edition"`
	}{described, s.limits.Upload, true, edition}, err
}
