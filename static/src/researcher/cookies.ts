export function cookie(name: string): string | undefined {
  const found = document.cookie.split("; ").find((entry) => entry.startsWith(`${name}=`));
  return found && decodeURIComponent(found.slice(name.length + 1));
}
