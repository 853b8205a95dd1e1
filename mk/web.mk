# The scripts and styles that SVG and HTML files carry are embedded in the program.

$(BUILD)/src/formats/web/flame.o: src/formats/web/flame.css src/formats/web/flame.js
$(BUILD)/src/formats/web/html.o: src/formats/web/page.css src/formats/web/page.js
