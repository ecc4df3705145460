package serve

import (
	"fmt"
	"html"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"golang.org/x/term"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/server"
	"github.com/mechtrace/mechtrace/internal/server/guard"
)

// signInPage is the workspace's file that leads a browser to the app, signed in.
const signInPage = "open.html"

func (c *command) announce(console *cli.Console, app *server.Server, addr *net.TCPAddr) {
	console.EndProgress()
	console.Info("workspace: %s", c.Workspace.Dir())
	console.Info("model: %s", app.ModelName())
	if notice := app.Notice(); notice != "" {
		console.Info("%s", notice)
	}
	if !c.Access.Loopback() {
		console.Warn("other computers can connect, and HTTP is not encrypted; put an HTTPS proxy in front, or use an SSH tunnel")
	}
	address := "http://" + addr.String()
	if addr.IP.IsUnspecified() {
		address = fmt.Sprintf("http://localhost:%d", addr.Port)
	}
	target := address
	if token := c.Access.OwnToken(); token != "" {
		console.Info("token: in %s", filepath.Join(c.Workspace.Dir(), guard.TokenFile))
		link := address + "/?token=" + url.QueryEscape(token)
		if term.IsTerminal(int(os.Stdout.Fd())) { // Others may be able to read a log.
			address = link
		}
		// They can also read the arguments of the program that opens the browser.
		page := filepath.Join(c.Workspace.Dir(), signInPage)
		text := fmt.Sprintf(`<!doctype html><title>mechtrace</title><meta http-equiv="refresh" content="0; url=%s"><a href="%[1]s">Open mechtrace</a>`, html.EscapeString(link))
		if err := atomicfile.WritePrivate(page, []byte(text)); err != nil {
			console.Warn(err.Error())
		} else {
			target = page
		}
	}
	fmt.Fprintf(console.Out, "Open %s in your browser. Press Ctrl-C here to stop.\n", address)
	if c.open {
		if err := openBrowser(target); err != nil {
			console.Warn("could not open a browser: " + err.Error())
		}
	}
}

func openBrowser(target string) error {
	opener := exec.Command("xdg-open", target)
	switch runtime.GOOS {
	case "darwin":
		opener = exec.Command("open", target)
	case "windows":
		opener = exec.Command("rundll32", "url.dll,FileProtocolHandler", target)
	}
	if err := opener.Start(); err != nil {
		return err
	}
	go opener.Wait()
	return nil
}
