package provider

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// SetUpLogging sends what the domain packages log to Terraform, and keeps the SDK quiet unless a log
// is asked for. It would trace every attribute, at two fifths of a plan's cost, for Terraform to discard.
func SetUpLogging() {
	slog.SetDefault(slog.New(logHandler{}))
	if !slices.ContainsFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "TF_LOG") }) {
		for _, variable := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"} {
			_ = os.Setenv(variable, "off") // fails only for a malformed name
		}
	}
}

type logHandler struct{}

// Enabled implements slog.Handler.
func (logHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

// Handle implements slog.Handler.
func (logHandler) Handle(ctx context.Context, record slog.Record) error {
	fields := map[string]any{}
	for attribute := range record.Attrs {
		fields[attribute.Key] = attribute.Value.Any()
	}
	tflog.Info(ctx, record.Message, fields)
	return nil
}

// WithAttrs implements slog.Handler. Terraform's context names the resource already.
func (h logHandler) WithAttrs([]slog.Attr) slog.Handler { return h }

// WithGroup implements slog.Handler.
func (h logHandler) WithGroup(string) slog.Handler { return h }
