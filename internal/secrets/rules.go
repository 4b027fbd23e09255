package secrets

// Password is the one kind of secret that a person chose, and so that can be guessed.
const Password = "password in a URL"

const privateKey = "private key"

// A rule finds one kind of secret near a keyword.
type rule struct {
	kind    string
	keyword string // matched in any letter case before find is called
	rare    string // the four bytes of keyword that the filter watches for
	then    string // if rare has only three: the bytes that may follow it
	// find returns the secret's place, or an empty range. The keyword is b[at:after].
	find func(b []byte, at, after int) (start, end int)
}

func (r *rule) match(b []byte, at int) (start, end int) {
	if !hasFold(b[min(at, len(b)):], r.keyword) {
		return 0, 0
	}
	return r.find(b, at, at+len(r.keyword))
}

// token is a rule for a prefix and least to most random characters.
func token(kind, prefix, rare string, body *class, least, most int) rule {
	find := func(b []byte, at, after int) (int, int) {
		b = withinPickled(b, at, after)
		end := body.span(b, after, most+1)
		if string(b[at:after]) != prefix || end-after < least || end-after > most ||
			!startsWord(b, at) || end < len(b) && alnum[b[end]] || !random(b[after:end]) || insideBlob(b, at, end) {
			return 0, 0
		}
		return at, end
	}
	return rule{kind, prefix, rare, "abcdefghijklmnopqrstuvwxyz0123456789", find}
}

// named is a rule for a value that only the name before it marks as a secret.
func named(kind, name, rare string, body *class, least, most int) rule {
	find := func(b []byte, _, after int) (int, int) {
		b, start := valueOf(b, after)
		end := body.span(b, start, most+1)
		if start == after || end-start < least || end-start > most || !endsValue(b, end) || !random(b[start:end]) {
			return 0, 0
		}
		return start, end
	}
	return rule{kind, name, rare, "", find}
}

func rules() []rule {
	const wandb, aws, anyKey = "Weights & Biases key", "AWS secret key", "API key"
	all := []rule{
		token("Hugging Face token", "hf_", "hf_", &alnum, 34, 40),
		token("Hugging Face token", "api_org_", "_org", &alnum, 34, 34),
		token("Hugging Face token", "hf_oauth_", "f_oa", &dotted, 30, 4096), // from a login in the browser
		token("Hugging Face token", "hf_jwt_", "f_jw", &dotted, 30, 4096),
		token(wandb, "wandb_v1_", "b_v1", &word, 60, 120),
		token("GitHub token", "github_pat_", "b_pa", &word, 60, 255),
		token("GitHub token", "ghs_", "ghs_", &dotted, 36, 4096), // since 2026, an app's id and a JWT
		token("Amazon Bedrock key", "ABSK", "ABSK", &base64, 109, 271),
		token("Perplexity key", "pplx-", "pplx", &alnum, 48, 48),
		token("AWS access key", "AKIA", "AKIA", &base32, 16, 16),
		token("AWS access key", "ASIA", "ASIA", &base32, 16, 16),
		token("Anthropic key", "sk-ant-", "k-an", &urlSafe, 80, 200),
		token("OpenAI key", "sk-", "sk-", &alnum, 32, 64),
		token("OpenAI key", "sk-proj-", "k-pr", &urlSafe, 40, 250),
		token("OpenAI key", "sk-svcacct-", "k-sv", &urlSafe, 40, 250),
		token("OpenAI key", "sk-admin-", "k-ad", &urlSafe, 40, 250),
		token("OpenAI key", "sk-service-", "k-se", &urlSafe, 48, 250),
		token("OpenRouter key", "sk-or-v1-", "k-or", &hex, 64, 64),
		token("Google API key", "AIza", "AIza", &urlSafe, 35, 35),
		token("Google API key", "AQ.Ab8", "Q.Ab", &urlSafe, 30, 120),
		token("Google OAuth token", "1//0", "1//0", &urlSafe, 80, 512), // longer than a line of base64
		token("Google OAuth secret", "GOCSPX-", "CSPX", &urlSafe, 28, 28),
		token("Google OAuth token", "ya29.", "ya29", &dotted, 60, 2048),
		token("Slack webhook", "hooks.slack.com/services/", "ks.s", &base64, 40, 60),
		token("Kaggle token", "KGAT_", "KGAT", &hex, 32, 32),
		token("Neptune token", "eyJhcGlfYWRkcmVzcyI6", "yJhc", &base64, 80, 400),
		token("LangSmith key", "lsv2_", "lsv2", &word, 46, 46),
		token("NVIDIA key", "nvapi-", "nvap", &urlSafe, 64, 64),
		token("Groq key", "gsk_", "gsk_", &alnum, 52, 52),
		token("xAI key", "xai-", "xai-", &alnum, 80, 80),
		token("Replicate token", "r8_", "r8_", &alnum, 37, 37),
		token("PyPI token", "pypi-AgE", "pypi", &urlSafe, 50, 1000),
		token("npm token", "npm_", "npm_", &alnum, 36, 36),
		token("Docker Hub token", "dckr_pat_", "dckr", &urlSafe, 27, 32),
		token("Stripe key", "sk_live_", "k_li", &alnum, 24, 120),
		token("GitLab token", "glpat-", "glpa", &dotted, 20, 330),
		token("GitLab token", "glrt-", "glrt", &dotted, 20, 330),
		token("GitLab token", "gldt-", "gldt", &dotted, 20, 330),
		named(aws, "secret_access_key", "s_ke", &base64, 40, 40),
		named(aws, "secretaccesskey", "sske", &base64, 40, 40),
		named(aws, "aws_secret_key", "aws_", &base64, 40, 40),
		named("Azure storage key", "accountkey", "ntke", &base64, 88, 88),
		named("Kaggle key", "kaggle_key", "kagg", &hex, 32, 32),
		named(anyKey, "api_key", "i_ke", &alnum, 25, 64), // Comet, Mistral, Cohere, Together and Azure have no prefix
		named(anyKey, "api-key", "i-ke", &alnum, 25, 64),
		named(anyKey, "apikey", "ikey", &alnum, 25, 64),
		named(anyKey, "api_token", "i_to", &alnum, 25, 64),
		{wandb, "wandb", "ndb", "_.- ]\"':\\ak", findWandbKey},
		{"Kaggle key", `"key":`, `"key`, "", findKaggleKey},
		{privateKey, "private key-----", "ey--", "", findKeyBody},
		{privateKey, "private key block-----", "ck--", "", findKeyBody},
		{Password, "://", "://", "abcdefghijklmnopqrstuvwxyz0123456789_:%", findPassword},
	}
	for _, prefix := range []string{"ghp_", "gho_", "ghu_", "ghr_"} {
		all = append(all, token("GitHub token", prefix, prefix, &alnum, 36, 251))
	}
	for _, prefix := range []string{"xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"} {
		all = append(all, token("Slack token", prefix, prefix[:4], &urlSafe, 40, 250))
	}
	return all
}
