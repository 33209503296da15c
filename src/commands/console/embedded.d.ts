/** A style sheet, or a bundled browser script, as text (scripts/embedded.mjs). */
declare module '*?embedded' {
  const text: string;
  export default text;
}
