package sshtest

import (
	"io"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
)

// Shell returns a handler that runs commands on this machine, with dir as the home and working directory and
// dir/bin first on the PATH. It is not a sandbox, so use it only for scripts that write nothing outside dir.
func Shell(t testing.TB, dir string) Handler {
	if runtime.GOOS != "linux" {
		t.Skip("the provider's scripts need Linux")
	}
	return func(commandLine string, session ssh.Channel) int {
		cmd := exec.Command("sh", "-c", commandLine)
		cmd.Dir = dir
		cmd.Env = []string{"HOME=" + dir, "PATH=" + dir + "/bin:/usr/bin:/bin"}
		cmd.Stdout = session
		cmd.Stderr = session.Stderr()
		// With the session as Stdin, Run would wait for the client to close it even after the command has exited.
		stdin, err := cmd.StdinPipe()
		if err != nil {
			return 255
		}
		go func() {
			_, _ = io.Copy(stdin, session)
			_ = stdin.Close()
		}()
		_ = cmd.Run() // The exit code has the result.
		return cmd.ProcessState.ExitCode()
	}
}

// Reply is the standard output and exit code of a script.
type Reply struct {
	Output string
	Code   int
}

// Fake returns a handler that runs nothing. It passes each script to a function, which may be called concurrently.
func Fake(reply func(script string) Reply) Handler {
	return func(_ string, session ssh.Channel) int {
		const startMarker = "kubewright-start\n"
		_, _ = io.WriteString(session, startMarker)
		_, _ = io.WriteString(session.Stderr(), startMarker)
		input, _ := io.ReadAll(session)
		result := reply(unwrapScript(string(input)))
		_, _ = io.WriteString(session, result.Output)
		return result.Code
	}
}

// unwrapScript undoes the quoting with which package remote sends a script.
func unwrapScript(input string) string {
	script := strings.TrimPrefix(input, "{ set -e; eval '")
	script = strings.TrimSuffix(script, "'; }")
	return strings.ReplaceAll(script, `'"'"'`, "'")
}
