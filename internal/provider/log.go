package provider

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// SetUpLogging forwards slog output to Terraform's log. It also turns off the SDK's logging unless the user has asked
// for a log: tracing every attribute takes two fifths of a plan's time, and Terraform would discard the output.
func SetUpLogging() {
	slog.SetDefault(slog.New(logHandler{}))
	isLogSetting := func(variable string) bool { return strings.HasPrefix(variable, "TF_LOG") }
	if slices.ContainsFunc(os.Environ(), isLogSetting) {
		return
	}
	for _, variable := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"} {
		_ = os.Setenv(variable, "off") // This fails only for a malformed name.
	}
}

// logHandler writes slog records to Terraform's log.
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

// WithAttrs implements slog.Handler. It drops the attributes, because Terraform's log already names the resource.
func (h logHandler) WithAttrs([]slog.Attr) slog.Handler { return h }

// WithGroup implements slog.Handler.
func (h logHandler) WithGroup(string) slog.Handler { return h }
