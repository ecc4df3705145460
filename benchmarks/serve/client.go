package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/mechtrace/mechtrace/pipeline"
)

// server is a serve process of our own, on loopback, with an empty workspace.
var token = rand.Text()

type server struct {
	url    string
	client *http.Client
	stop   func()
}

func startServer(ctx context.Context, binary string, args ...string) (_ *server, err error) {
	dir, err := os.MkdirTemp("", "mechtrace-serve")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			os.RemoveAll(dir)
		}
	}()
	if binary == "" {
		binary = filepath.Join(dir, "serve.exe")
		if out, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/mechtrace/mechtrace/cmd/serve").CombinedOutput(); err != nil {
			return nil, fmt.Errorf("building serve: %s", out)
		}
	}
	cmd := exec.CommandContext(ctx, binary, append(args, "--addr", "127.0.0.1:0", "--workspace", filepath.Join(dir, "workspace"), "--log-level", "warn")...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "MECHTRACE_TOKEN="+token), os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	s := &server{url: regexp.MustCompile(`http://\S+`).FindString(line), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1024}}}
	s.stop = func() {
		cmd.Process.Kill()
		cmd.Wait()
		os.RemoveAll(dir)
	}
	if s.url == "" {
		s.stop()
		return nil, errors.New("serve did not start")
	}
	return s, nil
}

type payload struct {
	contentType string
	data        []byte
}

func jsonBody(format string, args ...any) payload {
	return payload{"application/json", fmt.Appendf(nil, format, args...)}
}

func tableUpload(rows [][]string) payload {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("file", "lesson.csv") // Writing to memory does not fail.
	csv.NewWriter(file).WriteAll(rows)
	form.Close()
	return payload{form.FormDataContentType(), body.Bytes()}
}

func exampleTexts() (texts []string, err error) {
	data, err := pipeline.Example()
	for _, c := range data.Conversations {
		for _, turn := range c.Turns {
			texts = append(texts, turn.Text)
		}
	}
	return texts, err
}

func lessonUpload(texts []string, from, turns, speakers int) payload {
	rows := [][]string{{"speaker", "text"}}
	for t := range turns {
		rows = append(rows, []string{fmt.Sprint("Student ", t%speakers), texts[(from+t)%len(texts)]})
	}
	return tableUpload(rows)
}

// call reads the whole answer, into answer if that is not nil. Any status but success is an error.
func (s *server) call(method, route string, body payload, answer any) error {
	request, err := http.NewRequest(method, s.url+"/api/v1/"+route, bytes.NewReader(body.data))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", body.contentType)
	data, err := s.fetch(request)
	if err != nil || answer == nil {
		return err
	}
	return json.Unmarshal(data, answer)
}

func (s *server) fetch(request *http.Request) ([]byte, error) {
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= 300 {
		err = fmt.Errorf("%s %s: %s: %s", request.Method, request.URL.Path, response.Status, data)
	}
	return data, err
}

var residentBytes = regexp.MustCompile(`(?m)^process_resident_memory_bytes (\S+)$`)

// watchMemory returns the server's peak resident memory, in MB, in each of some equal periods.
func (s *server) watchMemory(duration time.Duration, periods int) ([]float64, error) {
	request, err := http.NewRequest(http.MethodGet, s.url+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	peaks := make([]float64, periods)
	for start := time.Now(); time.Since(start) < duration; time.Sleep(250 * time.Millisecond) {
		period := min(periods-1, int(time.Since(start)*time.Duration(periods)/duration))
		page, err := s.fetch(request)
		if err != nil {
			return nil, err
		}
		match := residentBytes.FindSubmatch(page)
		if match == nil {
			return nil, errors.New("/metrics gives no resident memory on this system")
		}
		size, err := strconv.ParseFloat(string(match[1]), 64)
		if err != nil {
			return nil, err
		}
		peaks[period] = max(peaks[period], size/1e6)
	}
	return peaks, nil
}
