// Package sshconfig finds a host's settings in an OpenSSH client configuration. It gives the answer that `ssh -F`
// would, or an error if that depends on something that only ssh can evaluate.
package sshconfig

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/mitchellh/go-homedir"
)

// Explicit holds what the caller has already decided. As with ssh's command line, it wins over the file.
type Explicit struct {
	User string
	Port int
	// HasKey and HasProxy say to ignore IdentityFile, and both ProxyJump and ProxyCommand.
	HasKey   bool
	HasProxy bool
}

// Host holds a host's settings, with all tokens expanded.
type Host struct {
	HostName      string
	User          string
	Port          int
	IdentityFiles []string
	// ProxyJump lists the jump hosts in the order in which they are passed. It is empty if ProxyCommand is set.
	ProxyJump    []Jump
	ProxyCommand string
}

// Jump is an entry of ProxyJump. Its user and port are zero unless the entry has them.
type Jump struct {
	Alias string
	User  string
	Port  int
}

const ownFile = "Name a file that has only this host's settings, such as the output of `ssh -G`"

// Resolve returns the settings for the name that one would pass to ssh.
func Resolve(path, alias string, explicit Explicit) (Host, error) {
	path, err := homedir.Expand(path)
	if err != nil {
		return Host{}, err
	}
	r := resolver{alias: alias, explicit: explicit, host: Host{User: explicit.User, Port: explicit.Port}}
	if err := r.walk(path, condition{applies: true}, 0); err != nil {
		return Host{}, err
	}
	r.host.HostName = r.hostName()
	r.host.User = cmp.Or(r.host.User, localUser())
	r.host.Port = cmp.Or(r.host.Port, 22)
	err = errors.Join(r.expandIdentityFiles(), r.expandProxy())
	return r.host, err
}

// resolver collects a host's settings. The first value of each wins, except that IdentityFile adds up.
type resolver struct {
	alias    string
	explicit Explicit
	host     Host
	// These lines are expanded last, because their tokens stand for the other settings.
	identityFiles []line
	proxy         *line

	keepsHostName bool
}

func (r *resolver) hostName() string {
	name := cmp.Or(r.host.HostName, r.alias)
	if strings.Contains(name, ":") {
		return name // The zone of an IPv6 address is case-sensitive.
	}
	return strings.ToLower(name)
}

// needs reports whether a line would change the host's settings.
func (r *resolver) needs(l line) bool {
	switch strings.ToLower(l.keyword) {
	case "hostname":
		return r.host.HostName == ""
	case "user":
		return r.host.User == ""
	case "port":
		return r.host.Port == 0
	case "identityfile":
		return !r.explicit.HasKey
	case "proxyjump", "proxycommand":
		return !r.explicit.HasProxy && r.proxy == nil
	case "canonicalizehostname":
		return !r.keepsHostName
	default:
		return false
	}
}

func (r *resolver) set(l line) error {
	keyword := strings.ToLower(l.keyword)
	if keyword == "proxyjump" || keyword == "proxycommand" {
		r.proxy = &l
		return l.check()
	}
	value, err := l.word()
	if err != nil {
		return err
	}
	switch keyword {
	case "hostname":
		r.host.HostName, err = expand(value, tokens{"h": r.alias}, false)
		if err == nil && !plainWord.MatchString(r.host.HostName) {
			err = errors.New("is not a DNS name or an IP address")
		}
	case "user":
		r.host.User, err = expand(value, nil, true)
	case "port":
		r.host.Port, err = parsePort(value)
	case "identityfile":
		r.identityFiles = append(r.identityFiles, l)
	case "canonicalizehostname":
		r.keepsHostName = strings.EqualFold(value, "no") || strings.EqualFold(value, "false")
		if !r.keepsHostName {
			err = errors.New("is not supported. " + ownFile)
		}
	}
	if err != nil {
		return l.errorf("%w", err)
	}
	return nil
}

func parsePort(text string) (int, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("needs a port number from 1 to 65535")
	}
	return int(port), nil
}

func (r *resolver) expandIdentityFiles() error {
	for _, l := range r.identityFiles {
		path, _ := l.word() // set has checked it.
		if strings.EqualFold(path, "none") {
			continue
		}
		path, err := expand(path, r.host.pathTokens(r.alias), true)
		if err != nil {
			return l.errorf("%w", err)
		}
		path, err = homedir.Expand(path)
		if err != nil {
			return l.errorf("has a path that is not supported: %w", err)
		}
		r.host.IdentityFiles = append(r.host.IdentityFiles, path)
	}
	return nil
}

// plainWord matches text that means nothing to a shell, and that a program cannot take for an option.
var plainWord = regexp.MustCompile(`^[\pL\pN_:][\pL\pN_.:@%+-]*$`)

func (r *resolver) expandProxy() error {
	l := r.proxy
	if l == nil || strings.EqualFold(l.text, "none") {
		return nil
	}
	known := r.host.proxyTokens(r.alias)
	for _, token := range tokenPattern.FindAllString(l.text, -1) {
		if value, ok := known[token[1:]]; ok && !plainWord.MatchString(value) {
			return l.errorf("has %s, whose value has characters that a shell would interpret. "+
				"Check the host's address and user", token)
		}
	}
	text, err := expand(l.text, known, false)
	if err != nil {
		return l.errorf("%w", err)
	}
	if strings.EqualFold(l.keyword, "proxycommand") {
		r.host.ProxyCommand = text
		return nil
	}
	for entry := range strings.SplitSeq(strings.Trim(text, `"'`), ",") {
		jump, ok := parseJump(entry)
		if !ok {
			return l.errorf("must be [user@]host[:port], or several of those with commas between them")
		}
		r.host.ProxyJump = append(r.host.ProxyJump, jump)
	}
	return nil
}

func parseJump(entry string) (Jump, bool) {
	parsed, err := url.Parse("ssh://" + strings.TrimPrefix(entry, "ssh://"))
	if err != nil || parsed.Path != "" || !plainWord.MatchString(parsed.Hostname()) {
		return Jump{}, false
	}
	jump := Jump{Alias: parsed.Hostname(), User: parsed.User.Username()}
	if parsed.Port() != "" {
		jump.Port, err = parsePort(parsed.Port())
	}
	return jump, err == nil
}
