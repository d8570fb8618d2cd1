package ui

import (
	"testing"

	"github.com/hibana-go/hibana/internal/conf"
)

func TestRedact(t *testing.T) {
	secret := map[string]string{
		"hibana.ui.token":                                   "0123456789abcdef",
		"spark.hadoop.fs.s3a.secret.key":                    "a",
		"spark.hadoop.fs.azure.account.key.shop":            "a",
		"spark.executorEnv.AWS_ACCESS_KEY_ID":               "a",
		"spark.executorEnv.PGPASSWORD":                      "a",
		"spark.executorEnv.DB_PASS":                         "a",
		"spark.executorEnv.DATABASE":                        "postgres://ada:a/b@db/shop",
		"spark.executorEnv.DSN":                             "host=db password=a",
		"spark.executorEnv.BLOB":                            "https://shop.example/a?sv=1&sig=a",
		"spark.executorEnv.JSON":                            `{"api_key": "a"}`,
		"spark.executorEnv.MINE":                            "a",
		"spark.executorEnv.AZURE_STORAGE_CONNECTION_STRING": "a",
	}
	plain := map[string]string{
		"spark.app.name":         "tokens by key",
		"spark.eventLog.dir":     "hdfs://main:8020/logs",
		"spark.executorEnv.USER": "ada",
		"spark.redaction.regex":  "M.NE$",
	}
	settings, err := conf.Parse(secret, plain)
	if err != nil {
		t.Fatal(err)
	}
	for name, got := range redact(settings) {
		if want, ok := plain[name]; ok && got != want || !ok && got != hidden {
			t.Errorf("%s shows as %q", name, got)
		}
	}
}
