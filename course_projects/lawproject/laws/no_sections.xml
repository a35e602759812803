<law>
  <title>Fog Day Proclamation</title>
  <p>The first foggy Monday of the year is a holiday.</p>
</law>
