// Opening a link must change nothing, since mail scanners open links too. So its page posts a form.
document.forms[0].submit();
