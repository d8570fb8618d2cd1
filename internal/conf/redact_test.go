package conf

import "testing"

func TestRedacted(t *testing.T) {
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
		"spark.executorEnv.COLOR":                           "red",
		"spark.yarn.appMasterEnv.COLOR":                     "red",
		"spark.kubernetes.driverEnv.COLOR":                  "red",
		"spark.executorEnv.MYSQL":                           "user:pw@tcp(db:3306)/x",
		"spark.hadoop.shop.db":                              "user:pw@/x",
		"spark.executorEnv.API_AUTH":                        "a",
	}
	plain := map[string]string{
		"spark.app.name":                              "tokens by key",
		"spark.eventLog.dir":                          "hdfs://main:8020/logs",
		"spark.executorEnv.USER":                      "ada",
		"hibana.ui.shownEnv":                          "USER, PGPASSWORD,DB_PASS,DATABASE,DSN,BLOB,JSON,MINE,MYSQL,API_AUTH,AWS_ACCESS_KEY_ID,AZURE_STORAGE_CONNECTION_STRING",
		"spark.hadoop.hadoop.security.authentication": "kerberos",
		"spark.kubernetes.container.image":            "registry.example:5000/jobs@sha256:00",
		"spark.redaction.regex":                       "M.NE$",
	}
	settings, err := Parse(secret, plain)
	if err != nil {
		t.Fatal(err)
	}
	for name, got := range settings.Redacted() {
		if want, ok := plain[name]; ok && got != want || !ok && got != redacted {
			t.Errorf("%s shows as %q", name, got)
		}
	}
}
