package main

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"
)

// A server is a serve process of our own, on a free port of loopback, with a new workspace.
type server struct{ url, token string }

func (s *study) serve(workspace string, args ...string) server {
	app := server{token: rand.Text()}
	command := exec.CommandContext(s.ctx, s.program, append([]string{
		"serve", "--addr", "127.0.0.1:0", "--workspace", s.path(workspace), "--backend", s.backend, "--log-level", "error",
	}, args...)...)
	var messages bytes.Buffer
	command.Env, command.Stderr = append(os.Environ(), "MECHTRACE_TOKEN="+app.token), &messages
	stdout := must(command.StdoutPipe())
	check(command.Start())
	s.cleanups = append(s.cleanups, func() {
		command.Process.Kill()
		command.Wait()
	})
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	if app.url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(line); app.url == "" {
		check(fmt.Errorf("serve did not start: %v\n%s", command.Wait(), &messages))
	}
	app.get("workspace")
	return app
}

// try reads the whole response. Any status but success is an error.
func (app server) try(method, route, contentType string, body []byte) ([]byte, error) {
	request, err := http.NewRequest(method, app.url+"/api/v1/"+route, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("Authorization", "Bearer "+app.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= 300 {
		err = fmt.Errorf("%s %s: %s: %s", method, route, response.Status, data)
	}
	return data, err
}

func (app server) send(method, route, body string) []byte {
	return must(app.try(method, route, "application/json", []byte(body)))
}

func (app server) get(route string) []byte { return app.send(http.MethodGet, route, "") }

var pending = regexp.MustCompile(`"pending":\s*[1-9]`)

// getAll asks until nothing is pending.
func (app server) getAll(route string) {
	for pending.Match(app.get(route)) {
	}
}

func (app server) upload(route, path string) ([]byte, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, _ := form.CreateFormFile("file", filepath.Base(path)) // Writing to memory does not fail.
	file.Write(data)
	form.Close()
	return app.try(http.MethodPost, route, form.FormDataContentType(), body.Bytes())
}

// add uploads a file, and returns the route of what it became.
func (app server) add(route, path string) string {
	var added struct{ ID any }
	check(json.Unmarshal(must(app.upload(route, path)), &added))
	return fmt.Sprint(route, "/", added.ID)
}

func (app server) retrain() {
	var status struct{ Job struct{ State, Error string } }
	check(json.Unmarshal(app.send(http.MethodPost, "training", "{}"), &status))
	for ; status.Job.State == "running"; check(json.Unmarshal(app.get("training"), &status)) {
		time.Sleep(100 * time.Millisecond)
	}
	if status.Job.State != "done" {
		check(fmt.Errorf("retraining: %s", status.Job.Error))
	}
}
