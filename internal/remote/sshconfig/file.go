package sshconfig

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"unicode"

	"github.com/kevinburke/ssh_config"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// block is a Host line with the lines below it. The first block of a file has no Host line, and the pattern *.
type block struct {
	patterns []string
	lines    []line
}

// line is one setting.
type line struct {
	// place is the file and the line number, for errors.
	place   string
	keyword string
	// text is the value as it is written, with its quotes.
	text string
	// isCut means that the library took a # inside a word for the start of a comment, which ssh does not.
	isCut bool
}

var (
	// The library would evaluate these lines itself, and differently from ssh: it compares Match host with the alias,
	// and takes further criteria for host names. With a prefix, it returns them like any other setting.
	directivePattern = regexp.MustCompile(`(?im)^([ \t]*)((?:match|include)[ \t=])`)
	keywordPattern   = regexp.MustCompile(`^_?[A-Za-z][A-Za-z0-9]*$`)
	cutPattern       = regexp.MustCompile(`^[^#]*[^#\s]#`)
	lineEndings      = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

func readFile(path string) ([]block, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(textunicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	text := directivePattern.ReplaceAllString(lineEndings.Replace(string(data))+"\n", "${1}_$2")
	config, err := ssh_config.DecodeBytes([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	source := strings.Split(text, "\n")
	blocks := make([]block, len(config.Hosts))
	for i, host := range config.Hosts {
		var patterns strings.Builder
		for _, pattern := range host.Patterns {
			patterns.WriteString(pattern.String() + " ")
		}
		// The library splits patterns at neither tabs nor quotes.
		if blocks[i].patterns, err = Split(patterns.String()); err != nil {
			return nil, fmt.Errorf("%s: a Host line %w", path, err)
		}
		for _, node := range host.Nodes {
			setting, ok := node.(*ssh_config.KV)
			if !ok {
				continue
			}
			place := fmt.Sprintf("%s line %d", path, setting.Pos().Line)
			if !keywordPattern.MatchString(setting.Key) {
				return nil, fmt.Errorf("%s does not start with a keyword, such as Host or HostName", place)
			}
			blocks[i].lines = append(blocks[i].lines, line{
				place:   place,
				keyword: strings.TrimPrefix(setting.Key, "_"),
				text:    rawValue(*setting),
				isCut:   cutPattern.MatchString(source[setting.Pos().Line-1]),
			})
		}
	}
	return blocks, nil
}

// rawValue keeps the quotes that the library removes, because a command such as "a" "b" needs them.
func rawValue(setting ssh_config.KV) string {
	setting.Key = ""
	setting.Comment = ""
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(setting.String()), "="))
}

func (l line) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s %w", l.place, l.keyword, fmt.Errorf(format, args...))
}

// check fails if the value is missing or incomplete.
func (l line) check() error {
	switch {
	case l.isCut:
		return l.errorf("has a # inside its value, which is not supported. Put a space before a comment")
	case l.text == "":
		return l.errorf("has no value")
	default:
		return nil
	}
}

func (l line) words() ([]string, error) {
	if err := l.check(); err != nil {
		return nil, err
	}
	words, err := Split(l.text)
	if err != nil {
		return nil, l.errorf("%w", err)
	}
	return words, nil
}

func (l line) word() (string, error) {
	words, err := l.words()
	if err != nil {
		return "", err
	}
	if len(words) != 1 || words[0] == "" {
		return "", l.errorf("takes one value. Quote a value that has spaces")
	}
	return words[0], nil
}

// Split splits text into words as ssh does. Unlike a shell, it keeps the backslashes of a Windows path.
func Split(text string) (words []string, _ error) {
	var word strings.Builder
	var quote rune
	inWord := false
	characters := []rune(text + " ")
	for i := 0; i < len(characters); i++ {
		c := characters[i]
		switch {
		case c == '\\' && i+2 < len(characters) && isEscapable(characters[i+1], quote):
			i++
			word.WriteRune(characters[i])
		case quote == 0 && unicode.IsSpace(c):
			if inWord {
				words = append(words, word.String())
			}
			word.Reset()
			inWord = false
			continue
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		default:
			word.WriteRune(c)
		}
		inWord = true
	}
	if quote != 0 {
		return nil, errors.New("has a quote that is not closed")
	}
	return words, nil
}

func isEscapable(c, quote rune) bool {
	return strings.ContainsRune(`"'\`, c) || (c == ' ' && quote == 0)
}
